// Filters that the user writes in CUDA.
#include <algorithm>
#include <bit>

#include "base/error.hpp"
#include "base/text.hpp"
#include "filters/registry.hpp"
#include "filters/user_result.hpp"
#include "filters/yuv/routes.hpp"
#include "graph/external.hpp"

namespace gaso::filters {
namespace {

using graph::External;

// Names become code, so nothing but a word may pass.
void check_kernel_name(const Literal& name) {
  if (!is_word(name.text)) {
    fail<UsageError>("{} is not a kernel's name; use a plain function outside any namespace",
                     to_text(name));
  }
}

void check_interleaved(const Literal& format) {
  if (Format::parse(format.text).packing != Packing::interleaved) {
    fail<UsageError>("a CUDA kernel writes interleaved pixels, which {} is not", format.text);
  }
}

void check_block(const Literal& block) {
  const std::vector<double> sides = numbers_in(block);
  const auto is_whole = [](double side) { return side == std::trunc(side); };
  if (sides.size() != 2 || !std::ranges::all_of(sides, is_whole) || sides[0] * sides[1] > 1024) {
    fail<UsageError>("a block is [width, height] in whole threads, 1024 at most in all");
  }
}

ir::Uniform uniform_for(const Literal& value) {
  if (value.kind == Literal::Kind::variable) return {.type = ir::Type::f32, .variable = value.text};
  if (value.kind != Literal::Kind::number) {
    throw PlacedError(value.place,
                      fmt::format("a kernel's values are numbers, $names or lists of them, not {}",
                                  to_text(value)));
  }
  return {.type = ir::Type::f32,
          .bits = std::bit_cast<std::uint32_t>(static_cast<float>(value.number))};
}

std::vector<External::Value> values_of(const Arguments& arguments) {
  constexpr std::size_t most_numbers = 900;  // A kernel's arguments must fit in 4 KiB.
  std::vector<External::Value> values;
  std::size_t count = 0;
  for (const Argument& other : arguments.others()) {
    if (!is_word(other.name))
      throw PlacedError(other.name_place, "this cannot name a member in C++");
    const bool is_list = other.value.kind == Literal::Kind::list;
    External::Value& value = values.emplace_back(External::Value{other.name, {}, is_list});
    for (const Literal& item : is_list ? other.value.items : std::vector{other.value}) {
      value.numbers.push_back(uniform_for(item));
    }
    count += value.numbers.size();
    if (value.numbers.empty() || count > most_numbers) {
      throw PlacedError(
          other.value.place,
          fmt::format("a kernel's values hold from 1 to {} numbers in all", most_numbers));
    }
  }
  return values;
}

graph::Picture cuda_kernel(const Context& context, const graph::Picture& input,
                           const Arguments& arguments) {
  if (input.layout.format.packing != Packing::interleaved) {
    fail<UsageError>("a CUDA kernel reads interleaved pixels; put it before planar");
  }
  const Layout output = result_layout(input.layout, arguments);
  const std::vector block =
      arguments.has("block") ? arguments.numbers("block") : std::vector{32.0, 8.0};

  auto external = std::make_shared<External>();
  external->file = context.folder.path_of(arguments.text("file"));
  external->source = context.folder.read_text(arguments.text("file"), Limit::shader_bytes);
  external->kernel = arguments.text("name");
  external->values = values_of(arguments);
  external->input = input.layout.format;
  external->output = output.format;
  external->block = {static_cast<int>(block[0]), static_cast<int>(block[1])};
  return context.graph.add_external(external, input, output);
}

}  // namespace

std::vector<Filter> cuda_kernel_filters() {
  return {
      {.name = "cuda_kernel",
       .summary = "Runs a kernel written in CUDA C++, with a thread for each pixel of the result.",
       .parameters = {{.name = "file", .kind = Kind::file, .help = "The kernel's source."},
                      {.name = "name",
                       .kind = Kind::text,
                       .help = "The __global__ function.",
                       .check = check_kernel_name},
                      result_width_parameter(),
                      result_height_parameter(),
                      result_format_parameter("The format of the result, which is interleaved.",
                                              check_interleaved),
                      {.name = "block",
                       .kind = Kind::numbers,
                       .help = "The threads of a block, as [width, height].",
                       .otherwise = "[32, 8]",
                       .low = 1,
                       .high = 1024,
                       .check = check_block}},
       .others = "Members of the kernel's gaso::Values: a number, a $name, or a list of them.",
       .example = R"(cuda_kernel("posterize.cu", "posterize", levels=4))",
       .apply = cuda_kernel,
       .on_yuv = yuv::cuda_kernel},
  };
}

}  // namespace gaso::filters
