#include <gaso/gaso.hpp>
#include <gaso/scene.hpp>

int main() try {
  gaso::scene::Canvas canvas(gaso::scene::Graphics(), {2, 2});
  canvas.clear({1, 1, 0, 1});
  gaso::scene::PostProcess(canvas.graphics(), gaso::invert()).apply(canvas);
  return canvas.read().view().planes[0].data[2] == std::byte{255} ? 0 : 1;
} catch (const gaso::Error&) {
  return 2;
}
