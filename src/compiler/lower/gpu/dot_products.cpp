#include "lower/gpu/dot_products.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "ir/ops.hpp"
#include "lower/gpu/bytes.hpp"

namespace gaso::lower {
namespace {

using ir::Id;
using ir::Op;
using ir::Value;

// The bytes that one instruction takes, and the weights of each.
struct Bundle {
  std::array<Id, 4> reads{ir::none, ir::none, ir::none, ir::none};
  std::array<std::int64_t, 4> weights{};
};

using Bundles = std::map<WideReads::Place, Bundle>;

bool all_within(const std::map<Id, std::int64_t>& terms, std::int64_t low, std::int64_t high) {
  return std::ranges::all_of(
      terms, [&](const auto& term) { return term.second >= low && term.second <= high; });
}

// By fours, the bytes of one word; by twos, one channel of neighbouring pixels.
Bundles bundled(const std::map<Id, std::int64_t>& bytes, const WideReads& reads, int count) {
  Bundles bundles;
  for (const auto& [read, weight] : bytes) {
    WideReads::Place place = reads.place_of(read);
    const int apart = count == 4 ? 1 : reads.pixel_bytes(read);
    const int index = floor_mod(floor_div(place.offset, apart), count);
    place.offset -= index * apart;
    bundles[place].reads[index] = read;
    bundles[place].weights[index] += weight;
  }
  return bundles;
}

Value packed_weights(ir::Builder& builder, const Bundle& bundle, int count) {
  const int bits = 32 / count;
  std::uint32_t word = 0;
  for (int index = 0; index < count; ++index) {
    word |= (static_cast<std::uint32_t>(bundle.weights[index]) & ((1U << bits) - 1))
            << bits * index;
  }
  return builder.integer(static_cast<std::int32_t>(word));
}

}  // namespace

DotProducts::DotProducts(const ir::Function& code, const WideReads& reads)
    : code_(code), reads_(reads), ends_sum_(code.nodes.size()) {
  const std::vector<int> uses = ir::use_counts(code);
  for (const Id result : code.results) ends_sum_[result] = true;
  for (Id id = 0; id < code.size(); ++id) {
    for (const Id arg : code[id].args) {
      if (arg != ir::none && (uses[arg] > 1 || !is_linear(id))) ends_sum_[arg] = true;
    }
  }
}

bool DotProducts::is_linear(Id id) const {
  const ir::Node& node = code_[id];
  if (node.type != ir::Type::i32) return false;
  return node.op == Op::add || node.op == Op::sub ||
         (node.op == Op::mul && code_[node.args[1]].op == Op::constant);
}

// A sum that others share stays whole, but a multiple of one byte is never worth sharing.
void DotProducts::gather(Id id, std::int64_t weight, Terms& terms) const {
  const ir::Node& node = code_[id];
  const auto add = [&](Id part, std::int64_t factor) {
    const std::int64_t product = static_cast<std::int32_t>(weight * factor);
    const bool scales_a_read = code_[part].op == Op::mul && reads_.covers(code_[part].args[0]);
    if (is_linear(part) && (!ends_sum_[part] || scales_a_read)) return gather(part, product, terms);
    terms[part] += product;
  };
  if (node.op == Op::mul) return add(node.args[0], code_[node.args[1]].immediate);
  add(node.args[0], 1);
  add(node.args[1], node.op == Op::sub ? -1 : 1);
}

Value DotProducts::paired_weights(Id low, Id high, const Translate& translate) const {
  const Value upper = translate(high);
  // The two weights of a line add up to a constant, so one product makes both.
  if (is_linear(low) && code_.bounds[low].low >= 0) {
    const ir::Node& sum = code_[low];
    const ir::Node& negated = code_[sum.args[0]];
    if (sum.op == Op::add && code_[sum.args[1]].op == Op::constant && negated.op == Op::mul &&
        negated.args[0] == high && translate(negated.args[1]).constant() == -1.0) {
      return upper * 65535 + code_[sum.args[1]].immediate;
    }
  }
  return assemble({{{translate(low), 0}, {translate(low), 1}, {upper, 0}, {upper, 1}}});
}

// Two channels of both pixels share one permute, wherever they lie in their words.
ir::Node DotProducts::gathered_pair(Value weights, std::array<Id, 2> reads, Value sum,
                                    const Translate& translate) const {
  const bool is_upper = code_[reads[0]].channel % 2 == 1;
  std::array<Byte, 4> bytes;
  for (int index = 0; index < 2; ++index) {
    WideReads::Place beside = reads_.place_of(reads[index]);
    beside.offset += is_upper ? -1 : 1;
    const std::optional<Id> other = reads_.read_at(beside);
    const bool is_partner = other && code_[*other].channel == (code_[reads[index]].channel ^ 1);
    bytes[index] = reads_.first_byte(reads[index], translate);
    bytes[index + 2] = is_partner ? reads_.first_byte(*other, translate) : Byte{};
  }
  if (bytes[2].word.builder == nullptr || bytes[3].word.builder == nullptr)
    return dot_pair(weights, true, {bytes[0], bytes[1]}, sum);
  if (is_upper) std::ranges::rotate(bytes, bytes.begin() + 2);
  return {.op = Op::dot_pair,
          .immediate = is_upper ? ir::upper_bytes : 0,
          .args = {weights.id, assemble(bytes).id, sum.id}};
}

std::optional<Value> DotProducts::with_computed_weights(Id sum, Terms terms, ir::Builder& builder,
                                                        const Translate& translate) const {
  std::vector<ir::Node> products;
  std::erase_if(terms, [&](const auto& term) {
    const ir::Node& node = code_[term.first];
    const bool fits = term.second == 1 && node.op == Op::mul && reads_.covers_byte(node.args[0]) &&
                      code_.bounds[node.args[1]].within(-32768, 32767);
    if (fits) products.push_back(node);
    return fits;
  });
  if (products.empty() || products.size() % 2 != 0) return {};
  Value total = builder.integer(0);
  for (const auto& [id, weight] : terms)
    total = translate(id) * static_cast<std::int32_t>(weight) + total;
  for (std::size_t index = 0; index < products.size(); index += 2) {
    const auto [first, first_weight, unused] = products[index].args;
    const auto [second, second_weight, neither] = products[index + 1].args;
    const Value weights = paired_weights(first_weight, second_weight, translate);
    total = builder.make(gathered_pair(weights, {first, second}, total, translate),
                         index + 2 == products.size() ? code_.bounds[sum] : ir::Interval{});
  }
  return total;
}

std::optional<Value> DotProducts::rewrite(Id sum, ir::Builder& builder,
                                          const Translate& translate) const {
  if (!is_linear(sum) || !ends_sum_[sum]) return {};
  Terms others;
  gather(sum, 1, others);
  if (const auto products = with_computed_weights(sum, others, builder, translate)) return products;
  Terms bytes;
  std::erase_if(others, [&](const auto& term) {
    return reads_.covers_byte(term.first) && bytes.insert(term).second;
  });
  if (bytes.size() < 3) return {};

  const bool is_signed = !all_within(bytes, 0, 65535);
  if (is_signed && !all_within(bytes, -32768, 32767)) return {};
  const Bundles pairs = bundled(bytes, reads_, 2);
  const Bundles words = bundled(bytes, reads_, 4);
  const bool by_words = all_within(bytes, -128, 127) && words.size() <= pairs.size();
  const Bundles& bundles = by_words ? words : pairs;
  // Even with one byte each, products by words save taking the bytes out.
  if (bundles.size() + (by_words ? 0 : 1) > bytes.size()) return {};

  Value total = builder.integer(0);
  for (const auto& [id, weight] : others) {
    total = translate(id) * static_cast<std::int32_t>(weight) + total;
  }
  const auto byte_of = [&](Id read) { return reads_.first_byte(read, translate); };
  for (const auto& [place, bundle] : bundles) {
    const Id any = std::ranges::max(bundle.reads);
    const ir::Interval bounds =
        place == bundles.rbegin()->first ? code_.bounds[sum] : ir::Interval{};
    if (by_words) {
      total = builder.make(
          {.op = Op::dot_bytes,
           .args = {byte_of(any).word.id, packed_weights(builder, bundle, 4).id, total.id}},
          bounds);
      continue;
    }
    // Under a weight of 0 any byte will do, and its neighbour may have been paired with it already.
    const auto at = [&](int index) {
      WideReads::Place wanted = place;
      wanted.offset += index * reads_.pixel_bytes(any);
      return byte_of(reads_.read_at(wanted).value_or(any));
    };
    total = builder.make(
        dot_pair(packed_weights(builder, bundle, 2), is_signed, {at(0), at(1)}, total), bounds);
  }
  return total;
}

ir::Node dot_pair(Value weights, bool weights_are_signed, std::array<Byte, 2> samples, Value sum) {
  const auto [first, second] = samples;
  const auto beside = [](Byte byte) { return Byte{byte.word, byte.index ^ 1}; };
  bool upper = first.index % 2 == 1;
  Value bytes;
  if (first.word.same_as(second.word) && !upper && second.index == first.index + 1) {
    bytes = first.word;
    upper = first.index == 2;
  } else if (upper) {
    bytes = assemble({beside(first), beside(second), first, second});
  } else {
    bytes = assemble({first, second, beside(first), beside(second)});
  }
  return {
      .op = Op::dot_pair,
      .immediate = (upper ? ir::upper_bytes : 0) | (weights_are_signed ? 0 : ir::unsigned_weights),
      .args = {weights.id, bytes.id, sum.id}};
}

}  // namespace gaso::lower
