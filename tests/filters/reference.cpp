#include "reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/half.hpp"
#include "support/images.hpp"

namespace gaso::test {
namespace {

bool all_whole(const Numbers& numbers) {
  return std::ranges::all_of(numbers, [](double number) { return number == std::floor(number); });
}

// How much each input pixel, row by row, counts in one output pixel.
using Weights = std::function<Numbers(int x, int y)>;

struct Sum {
  Weights weights;
  double total = 1;  // Of the weights, with those that fall on a zero border.
  double divisor = 1;
  double offset = 0;
  bool exact = false;
};

Expected blended(const Image& image, const Layout& layout, const Sum& sum) {
  const int channels = layout.format.channel_count();
  const bool straight = is_straight(layout);
  const Numbers input = samples_of(image);
  const bool exact = sum.exact && !(straight && (sum.total != sum.divisor || sum.offset != 0));
  Numbers weights;
  Expected expected = each_sample(layout, [&](int x, int y, int c) -> double {
    if (c == 0) weights = sum.weights(x, y);
    double plain = 0;
    double weighted = 0;
    double alpha = 0;
    double alpha_magnitude = 0;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const double opacity = input[i * channels + channels - 1];
      plain += weights[i] * input[i * channels + c];
      weighted += weights[i] * opacity * input[i * channels + c];
      alpha += weights[i] * opacity;
      alpha_magnitude += std::abs(weights[i] * opacity);
    }
    const double offset = sum.offset * top_of(layout);
    if (straight && c == channels - 1) {
      return sum.total == 0 ? read_sample(image, x, y, c) : alpha / sum.total;
    }
    if (!straight || sum.total == 0) return plain / sum.divisor + offset;
    // Where negative weights all but cancel alpha, floats cannot know the invisible colour.
    const bool in_integers = exact && !is_float(layout.format.type);
    if (!in_integers && std::abs(alpha) < alpha_magnitude / 8) return NAN;
    return (alpha == 0 ? plain / sum.divisor : weighted / alpha * (sum.total / sum.divisor)) +
           offset;
  });
  expected.exact = exact;
  return expected;
}

Numbers outer_product(const Numbers& down, const Numbers& across) {
  Numbers product;
  for (const double row : down) {
    for (const double column : across) product.push_back(row * column);
  }
  return product;
}

// What each of `extent` samples gets of the taps centred on `at`.
Numbers spread(const Numbers& taps, int at, int extent, const std::string& border) {
  Numbers weights(extent);
  const int count = static_cast<int>(taps.size());
  for (int k = 0; k < count; ++k) {
    const int source = bordered(border, at + k - count / 2, extent);
    if (source >= 0) weights[source] += taps[k];
  }
  return weights;
}

Expected separated(const Image& image, const Numbers& taps, const std::string& border) {
  const Layout& layout = image.layout();
  const double total = std::pow(std::accumulate(taps.begin(), taps.end(), 0.0), 2);
  const Weights weights = [&](int x, int y) {
    return outer_product(spread(taps, y, layout.height, border),
                         spread(taps, x, layout.width, border));
  };
  return blended(image, layout, {weights, total, total == 0 ? 1 : total, 0, all_whole(taps)});
}

Numbers resize_weights(int at, int from, int to, const std::string& method, bool antialias) {
  const double scale = 1.0 * from / to;
  Numbers weights(from);
  for (int i = 0; i < from; ++i) {
    const double covered = std::min(i + 1.0, (at + 1) * scale) - std::max(1.0 * i, at * scale);
    const double distance = std::abs(i + 0.5 - (at + 0.5) * scale);
    weights[i] = method == "area"
                     ? std::max(covered, 0.0)
                     : kernel(method, distance / (antialias ? std::max(scale, 1.0) : 1));
    if (std::abs(weights[i]) < 1e-11) weights[i] = 0;
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= total;
  return weights;
}

// As a fraction of its nominal span: from 0 to 1 for luma, and from -0.5 to 0.5 for chroma.
double yuv_level(const Image& image, int x, int y, int channel) {
  const Format& format = image.layout().format;
  const int bits = format.type != SampleType::u16 ? 8 : format.depth != 0 ? format.depth : 16;
  double code = read_sample(image, x, y, channel);
  if (is_float(format.type)) code *= 255;
  if (format.packing == Packing::semiplanar && bits > 8) code /= 1 << (16 - bits);
  if (image.layout().tags.range == Range::full) {
    return (code - (channel == 0 ? 0 : 1 << (bits - 1))) / ((1 << bits) - 1);
  }
  code /= 1 << (bits - 8);
  return channel == 0 ? (code - 16) / 219 : (code - 128) / 224;
}

double chroma_level(const Image& image, int x, int y, int channel, bool nearest) {
  const Layout& layout = image.layout();
  const Size size = channel_size(layout, channel);
  const auto position = [&](int at, bool subsampled, bool centred) -> double {
    if (!subsampled) return at;
    return nearest ? std::floor(at / 2.0) : (at - (centred ? 0.5 : 0)) / 2;
  };
  const double u =
      position(x, layout.format.channels != Channels::yuv444, layout.tags.siting == Siting::center);
  const double v = position(y, layout.format.channels == Channels::yuv420,
                            layout.tags.siting != Siting::top_left);
  double level = 0;
  for (const double j : {std::floor(v), std::floor(v) + 1}) {
    for (const double i : {std::floor(u), std::floor(u) + 1}) {
      level += (1 - std::abs(u - i)) * (1 - std::abs(v - j)) *
               yuv_level(image, std::clamp(static_cast<int>(i), 0, size.width - 1),
                         std::clamp(static_cast<int>(j), 0, size.height - 1), channel);
    }
  }
  return level;
}

// Red, green, blue, alpha and gray.
std::array<double, 5> levels_at(const Image& image, int x, int y, bool nearest) {
  const Layout& layout = image.layout();
  if (layout.format.is_yuv()) {
    const Matrix matrix = layout.tags.matrix;
    const double kr = matrix == Matrix::bt709 ? 0.2126 : matrix == Matrix::bt2020 ? 0.2627 : 0.299;
    const double kb = matrix == Matrix::bt709 ? 0.0722 : matrix == Matrix::bt2020 ? 0.0593 : 0.114;
    const double luma = yuv_level(image, x, y, 0);
    const double red = luma + 2 * (1 - kr) * chroma_level(image, x, y, 2, nearest);
    const double blue = luma + 2 * (1 - kb) * chroma_level(image, x, y, 1, nearest);
    std::array levels{red, (luma - kr * red - kb * blue) / (1 - kr - kb), blue, 1.0, luma};
    for (double& level : levels) level = std::clamp(level, 0.0, 1.0);
    return levels;
  }
  const std::string name = layout.format.name();
  const auto level = [&](int c) { return read_sample(image, x, y, c) / top_of(layout); };
  const double alpha = layout.format.has_alpha() ? level(layout.format.channel_count() - 1) : 1;
  if (name.starts_with("gray")) return {level(0), level(0), level(0), alpha, level(0)};
  const double red = level(name.find('r'));
  const double blue = level(name.find('b'));
  return {red, level(1), blue, alpha, 0.299 * red + 0.587 * level(1) + 0.114 * blue};
}

double half_spacing(double value) {
  return std::max(0x1p-24, std::exp2(std::floor(std::log2(std::abs(value))) - 10));
}

}  // namespace

Definition box(int size, const std::string& border, bool round_down) {
  return {fmt::format("box({}, {}, {})", size, round_down ? "down" : "nearest", border),
          [=](const Image& image) {
            Expected expected = separated(image, Numbers(size, 1), border);
            if (!round_down || is_float(image.layout().format.type)) return expected;
            for (double& sample : expected.samples) sample = std::floor(sample);
            return expected;
          }};
}

Definition separable(const Numbers& taps, const std::string& border) {
  return {fmt::format("separable({}, {})", list_of(taps), border),
          [=](const Image& image) { return separated(image, taps, border); }};
}

Definition gaussian(double sigma, const std::string& border, int radius) {
  const int reach = radius >= 0 ? radius : static_cast<int>(std::ceil(3 * sigma));
  Numbers taps;
  for (int k = -reach; k <= reach; ++k) taps.push_back(std::exp(-k * k / (2 * sigma * sigma)));
  return {fmt::format("gaussian({}, {}border={})", sigma,
                      radius >= 0 ? fmt::format("{}, ", radius) : "", border),
          separable(taps, border).expect};
}

Definition convolve(const std::vector<Numbers>& rows, double divisor, double offset,
                    const std::string& border) {
  Sum sum{nullptr, 0, divisor, offset, all_whole({divisor})};
  for (const Numbers& row : rows) {
    sum.total = std::accumulate(row.begin(), row.end(), sum.total);
    sum.exact = sum.exact && all_whole(row);
  }
  const auto expect = [=](const Image& image) mutable {
    const Layout& layout = image.layout();
    sum.weights = [&](int x, int y) {
      Numbers weights(static_cast<std::size_t>(layout.width) * layout.height);
      const int height = static_cast<int>(rows.size());
      for (int j = 0; j < height; ++j) {
        const int row = bordered(border, y + j - height / 2, layout.height);
        const Numbers across = spread(rows[j], x, layout.width, border);
        for (int i = 0; row >= 0 && i < layout.width; ++i)
          weights[row * layout.width + i] += across[i];
      }
      return weights;
    };
    return blended(image, layout, sum);
  };
  return {fmt::format("convolve({}, {}, {}, {})", list_of(rows), divisor, offset, border), expect};
}

Definition median(int size, const std::string& border) {
  const auto expect = [=](const Image& image) {
    return exactly(each_sample(image.layout(), [&](int x, int y, int c) {
      Numbers window;
      for (int k = 0; k < size * size; ++k) {
        window.push_back(
            sample_at(image, x + k % size - size / 2, y + k / size - size / 2, c, border));
      }
      std::ranges::sort(window);
      return window[window.size() / 2];
    }));
  };
  return {fmt::format("median({}, {})", size, border), expect};
}

Definition resize(int width, int height, const std::string& method, bool antialias) {
  const auto expect = [=](const Image& image) {
    const Layout& from = image.layout();
    Layout to = from;
    to.width = width;
    to.height = height;
    if (method == "nearest") {
      return exactly(each_sample(to, [&](int x, int y, int c) {
        return read_sample(image, static_cast<int>((x + 0.5) * from.width / width),
                           static_cast<int>((y + 0.5) * from.height / height), c);
      }));
    }
    return blended(image, to, {[&](int x, int y) {
                     return outer_product(resize_weights(y, from.height, height, method, antialias),
                                          resize_weights(x, from.width, width, method, antialias));
                   }});
  };
  return {fmt::format("resize({}, {}, {}, {})", width, height, method, antialias), expect};
}

Definition convert(const std::string& format, const std::string& chroma) {
  const auto expect = [=](const Image& image) {
    Layout layout = image.layout();
    layout.format = Format::parse(format);
    const std::string order = format.starts_with("gray") ? "ya" : format.substr(0, 3) + "a";
    Expected expected = each_sample(layout, [&](int x, int y, int c) {
      return levels_at(image, x, y, chroma == "nearest")[std::string("rgbay").find(order[c])] *
             top_of(layout);
    });
    const Format& from = image.layout().format;
    expected.exact = !from.is_yuv() && !is_float(from.type) && order != "ya";
    return expected;
  };
  return {fmt::format("convert({}, chroma={})", format, chroma), expect};
}

Definition normalize(const Numbers& mean, const Numbers& deviation) {
  const auto expect = [=](const Image& image) {
    Layout layout = image.layout();
    if (layout.format.type != SampleType::f16) layout.format.type = SampleType::f32;
    return each_sample(layout, [&](int x, int y, int c) {
      return (read_sample(image, x, y, c) / top_of(image.layout()) - mean[c % mean.size()]) /
             deviation[c % deviation.size()];
    });
  };
  return {fmt::format("normalize({}, {})", list_of(mean), list_of(deviation)), expect};
}

testing::AssertionResult meets(const ConstView& actual, const Expected& expected) {
  const Layout& layout = expected.layout;
  if (!same_shape(actual.layout, layout)) {
    return testing::AssertionFailure() << describe(actual.layout) << " is not " << describe(layout);
  }
  const SampleType type = layout.format.type;
  const Numbers samples = samples_of(actual);
  double largest = 1;
  for (const double sample : expected.samples) largest = std::fmax(largest, std::abs(sample));
  double signed_error = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    double wanted = expected.samples[i];
    if (std::isnan(wanted)) continue;
    double allowed = 1e-5 * largest;
    if (type == SampleType::f16) {
      wanted = half_to_float(float_to_half(static_cast<float>(wanted)));
      allowed = half_spacing(wanted);
    } else if (!is_float(type)) {
      // Inexact weights can leave a true half just short, even in float64.
      wanted =
          std::clamp(std::floor(wanted + (expected.exact ? 0.5 : 0.5 + 1e-9)), 0.0, top_of(layout));
      allowed = expected.exact ? 0 : 1;
      signed_error += samples[i] - wanted;
    }
    if (samples[i] == wanted || std::abs(samples[i] - wanted) <= allowed) continue;
    return testing::AssertionFailure()
           << fmt::format("sample {} of {} is {}, not {}", i, describe(layout), samples[i], wanted);
  }
  // A mean needs enough samples to mean something.
  const double bias = signed_error / std::max(200.0, static_cast<double>(samples.size()));
  if (std::abs(bias) < 0.05) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the mean error is " << bias << " levels";
}

Image test_image(int width, int height, std::string format) {
  const bool straight = format.ends_with("+a");
  if (straight) format.resize(format.size() - 2);
  Image image = noise_image(layout_of(width, height, format), width * 31 + height);
  if (!straight) return image;
  image.tags().alpha = Alpha::straight;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      if ((x / 7 + y / 6) % 2 == 0) continue;
      write_sample(image, x, y, image.layout().format.channel_count() - 1, 0, 0);
    }
  }
  return image;
}

}  // namespace gaso::test
