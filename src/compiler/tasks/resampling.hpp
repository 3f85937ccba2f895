// Which samples a resize reads along one axis, and their weights. NVRTC compiles this text too, so
// that a GPU makes the very tables that the host would. It needs only + - * / on doubles.
#ifdef __CUDACC_RTC__
#define GASO_PORTABLE __device__
#else
#pragma once
#define GASO_PORTABLE
#define GASO_CALLED  // On a GPU, whoever compiles this says whether these are inlined.
#endif

namespace gaso::tasks {

enum class Method : int { nearest, bilinear, bicubic, lanczos, area };  // NOLINT(*-enum-size)

struct Resampling {
  using Long = long long;  // NOLINT(google-runtime-int): NVRTC has no <cstdint>.

  // In pixels, of which a sample of chroma may cover several.
  int from = 0;
  int to = 0;
  int step = 1;    // Sample i lies on pixel `step * i + origin / 2`,
  int origin = 0;  // in the input and in the output.
  Method method = Method::bicubic;
  int antialias = 1;
  int taps = 0;
  int total = 0;  // If not 0, the weights are whole numbers that add up to this.
  // If not 0, it is Pillow's: its windows, and weights that are each rounded to 22 bits.
  int is_pillows = 0;
  // If above 1, `from` counts so many parts of each input, and `origin` parts of the first input
  // lie before the picture. That is for shrinking a picture whose last or first input is only
  // partly in it.
  int parts = 1;
  // If `stride` is not 0, it sets the scale. The coordinate p of the result then lies at
  // `start + stride * p` in the input, whose edges are repeated, as in a video player.
  double start = 0;
  double stride = 0;

  template <class T>
  GASO_PORTABLE static T clamped(T value, T low, T high) {
    return value > high ? (high < low ? low : high) : value < low ? low : value;
  }

  GASO_PORTABLE int inputs() const { return (from + step * parts - 1) / (step * parts); }
  GASO_PORTABLE int outputs() const { return (to + step - 1) / step; }

  // Lengths are in units that put the centres of inputs and outputs on whole numbers, so no tap is
  // won or lost by rounding. Input i has its centre at i * input_length().
  GASO_PORTABLE Long input_length() const { return Long{2} * step * parts * to; }
  GASO_PORTABLE Long output_length() const { return Long{2} * step * from; }
  GASO_PORTABLE Long first_centre() const {
    return parts > 1 ? from + Long{2 * origin - parts} * to : Long{origin + 1} * (from - to);
  }
  GASO_PORTABLE Long lobe() const {
    return antialias != 0 && from > to ? output_length() : input_length();
  }

  // The last sample of chroma may lie beyond an image of odd size.
  GASO_PORTABLE Long centre_of(int output) const {
    const Long half = input_length() / 2;
    return clamped(first_centre() + output * output_length(), -half, (2 * inputs() - 1) * half);
  }

  // Weights are 0 from this distance on.
  GASO_PORTABLE Long reach() const {
    if (method == Method::nearest || from == to) return input_length() / 2;
    if (method == Method::area) return (input_length() + output_length()) / 2;
    return lobe() * static_cast<int>(method);
  }

  GASO_PORTABLE double strided_lobe() const { return clamped<double>(stride, 1, from); }
  GASO_PORTABLE double strided_centre(int output) const {
    const double reach = 2 * strided_lobe();
    return clamped(start + stride * (output + 0.5) - 0.5, -reach, from + reach);
  }

  GASO_PORTABLE double scale() const { return static_cast<double>(from) / to; }
  GASO_PORTABLE double pillow_lobe() const { return from > to ? scale() : 1; }
  GASO_PORTABLE double pillow_reach() const {
    return pillow_lobe() * (method == Method::area ? 0.5 : static_cast<int>(method));
  }

  // NOLINTNEXTLINE(bugprone-incorrect-roundings): it must be wrong just where Pillow's is.
  GASO_PORTABLE static int pillow_round(double place) { return static_cast<int>(place + 0.5); }

  GASO_PORTABLE int pillow_begin(int output) const {
    double centre = (output + 0.5) * scale();
    if (method != Method::nearest) return pillow_round(centre - pillow_reach());
    // It adds the scale up, and where a centre lies on an edge, the errors of that decide.
    const double steps = scale() * 1024;
    if ((Long{2} * output + 1) * from % (Long{2} * to) == 0 && steps != static_cast<Long>(steps)) {
      centre = 0.5 * scale();
      for (int before = 0; before < output; ++before) centre += scale();
    }
    return static_cast<int>(centre);
  }

  GASO_PORTABLE double pillow_weight(int input, int output) const {
    const double centre = (output + 0.5) * scale();
    if (input < pillow_begin(output) || input >= pillow_round(centre + pillow_reach())) return 0;
    const double t = (input - centre + 0.5) * (1 / pillow_lobe());
    if (method == Method::area) return t > -0.5 && t <= 0.5 ? 1 : 0;
    return kernel(t < 0 ? -t : t);
  }

  // The first input that an output reads. It never decreases, and keeps every tap inside the input.
  GASO_CALLED int first(int output) const {
    if (is_pillows != 0) return clamped(pillow_begin(output), 0, from - taps);
    const Long begin = stride != 0
                           ? static_cast<Long>(strided_centre(output) - 2 * strided_lobe() + 1)
                           : (centre_of(output) - reach() + input_length()) / input_length();
    return static_cast<int>(clamped<Long>(begin, 0, inputs() - taps));
  }

  // Before it is divided by the total of the output's weights.
  GASO_CALLED double weight(int input, int output) const {
    if (is_pillows != 0) return pillow_weight(input, output);
    if (stride != 0) return strided_weight(input, strided_centre(output));
    const Long offset = input * input_length() - centre_of(output);
    const Long distance = offset < 0 ? -offset : offset;
    if (distance >= reach()) return 0;
    if (method == Method::area) {
      const Long shorter = from < to ? output_length() : input_length();
      return static_cast<double>(clamped<Long>(reach() - distance, 0, shorter));
    }
    return kernel(static_cast<double>(distance) / static_cast<double>(lobe()));
  }

  // An edge also takes the weights of all that lies beyond it.
  GASO_PORTABLE double strided_weight(int input, double centre) const {
    const int beyond = static_cast<int>(4 * strided_lobe()) + 1;
    double sum = 0;
    for (int i = input == 0 ? -beyond : input; i <= input + (input == from - 1 ? beyond : 0); ++i) {
      sum += kernel((i < centre ? centre - i : i - centre) / strided_lobe());
    }
    return sum;
  }

  // At `t` lobes from the centre.
  GASO_PORTABLE double kernel(double t) const {
    if (t >= static_cast<int>(method)) return 0;
    if (method == Method::bilinear) return 1 - t;
    if (method == Method::bicubic) {
      return t < 1 ? (1.5 * t - 2.5) * t * t + 1 : -0.5 * (t - 1) * (t - 2) * (t - 2);
    }
    if (t == static_cast<int>(t)) return t == 0 ? 1 : 0;
    // sin(3a) is sin(a) * (3 - 4 * sin(a)^2), which saves one of the two sines.
    constexpr double pi = 3.14159265358979323846;
    const double third = sine((t < 1.5 ? t : 3 - t) * (pi / 3));
    const double ratio = third / (pi * t);
    return 3 * ratio * ratio * (3 - 4 * third * third);
  }

  // Of an angle from 0 to pi / 2.
  GASO_PORTABLE static double sine(double angle) {
    const double square = angle * angle;
    double sum = 1;
#pragma GCC unroll 10
    for (int n = 20; n > 0; n -= 2) sum = 1 - sum * (square * (1.0 / (n * (n + 1))));
    return angle * sum;
  }
};

// A resampling as a kernel reads it: a table of where each window starts, and one of weights.
struct WeightTable {
  enum class Order : int {  // NOLINT(*-enum-size)
    by_tap,                 // The first tap of every output, then the second, and so on.
    by_quad,                // Likewise, four taps at a time. Windows start at multiples of four.
    by_output,  // Each output's taps lie together, and two whole weights share an entry.
  };
  static constexpr int quad = 4;

  Resampling resampling;
  Order order = Order::by_tap;
  int rows = 1;  // Outputs that share a window.
  int span = 0;  // The taps of a window, which may be more than an output has.
  // If not 0, those taps are NaN and not 0, since 0 times an infinite sample would be NaN.
  int marks_absent = 0;

  GASO_PORTABLE static int in_quads(int count) { return (count + quad - 1) / quad * quad; }
  GASO_PORTABLE int windows() const { return (resampling.outputs() + rows - 1) / rows; }
  GASO_PORTABLE int outputs() const { return windows() * rows; }
  GASO_PORTABLE bool has_pairs() const {
    return order == Order::by_output && resampling.total != 0;
  }
  // For each output.
  GASO_PORTABLE int entries() const {
    return order != Order::by_output ? span : in_quads(has_pairs() ? span / 2 : span);
  }
  // In the memory that `fill` writes, where the weights start and where they end.
  GASO_PORTABLE int first_weight() const { return in_quads(windows()); }
  GASO_PORTABLE int words() const { return first_weight() + in_quads(outputs() * entries()); }

  GASO_PORTABLE int window(int index) const {
    const int first = resampling.first(index * rows);
    return order == Order::by_quad ? first / quad * quad
                                   : Resampling::clamped(first, 0, resampling.inputs() - span);
  }

  // Writes all that belongs to one of the `outputs()`.
  GASO_PORTABLE void fill(int output, unsigned* memory) const {
    const int start = window(output / rows);
    if (output % rows == 0) memory[output / rows] = start;
    const int taps = output < resampling.outputs() && span > 0 ? resampling.taps : 0;
    const int first = taps > 0 ? resampling.first(output) : 0;
    double sum = 0;
    for (int tap = 0; tap < taps; ++tap) sum += resampling.weight(first + tap, output);

    double so_far = 0;
    int given = 0;
    // Whole weights round the running sum, so that they have exactly their total.
    const auto next = [&](int input) -> float {
      if (input < first || input >= first + taps) return marks_absent != 0 ? not_a_number() : 0;
      const double weight = resampling.weight(input, output);
      if (resampling.is_pillows != 0) {
        const double fixed = (sum == 0 ? weight : weight / sum) * (1 << 22);
        return static_cast<float>(static_cast<int>(fixed + (fixed < 0 ? -0.5 : 0.5)));
      }
      if (resampling.total == 0) return static_cast<float>(weight / sum);
      constexpr int bias = 1 << 20;
      const int before = given;
      given = static_cast<int>((so_far += weight) / sum * resampling.total + (bias + 0.5)) - bias;
      return static_cast<float>(given - before);
    };
    unsigned* const weights = memory + first_weight();
    for (int k = 0; k < entries(); ++k) {
      unsigned& entry =
          weights[order == Order::by_output ? output * entries() + k
                  : order == Order::by_tap  ? k * outputs() + output
                                            : (k / quad * outputs() + output) * quad + k % quad];
      if (has_pairs()) {
        entry = static_cast<int>(next(start + 2 * k)) & 0xFFFF;
        entry |= static_cast<unsigned>(static_cast<int>(next(start + 2 * k + 1))) << 16;
      } else {
        const float weight = next(start + k);
        entry = resampling.is_pillows != 0 ? static_cast<int>(weight) : bits_of(weight);
      }
    }
  }

#ifdef __CUDACC_RTC__
  __device__ static unsigned bits_of(float value) { return __float_as_uint(value); }
  __device__ static float not_a_number() { return __uint_as_float(0x7FC00000); }
#else
  static unsigned bits_of(float value) { return __builtin_bit_cast(unsigned, value); }
  static float not_a_number() { return __builtin_nanf(""); }
#endif
};

}  // namespace gaso::tasks
