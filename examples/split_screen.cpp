// Two players, each steering a jointed robot on one half of the window.
// They use WASD and the arrows, or two controllers. `split_screen OUT.png` needs no display.
#include <array>
#include <cmath>
#include <cstdio>
#include <gaso/gaso.hpp>
#include <gaso/scene.hpp>
#include <string>

using namespace gaso::scene;

namespace {

constexpr glm::vec3 across(1, 0, 0), up(0, 1, 0), ahead(0, 0, 1);

// A box that hangs from its joint.
Node& add_limb(Node& parent, const Mesh& cube, glm::vec3 joint, glm::vec3 size, Color color) {
  Node& limb = parent.add();
  limb.translation = joint;
  Node& shape = limb.add();
  shape.scale = size;
  shape.translation.y = -size.y / 2;
  shape.parts = {{cube, {.color = color}}};
  return limb;
}

class Robot : public Node {
 public:
  Robot(const Mesh& cube, Color paint, float heading) : heading_(heading) {
    const Color steel(0.75F, 0.77F, 0.8F, 1);
    add_limb(*this, cube, {0, 1.6F, 0}, {0.6F, 0.7F, 0.35F}, paint);
    Node& head = add_limb(*this, cube, {0, 2.02F, 0}, glm::vec3(0.38F), steel);
    add_limb(head, cube, {0, -0.1F, 0.18F}, {0.3F, 0.09F, 0.06F}, {0, 0, 0, 1});
    for (const float side : {-1.0F, 1.0F}) {
      Node& arm = add_limb(*this, cube, {0.4F * side, 1.55F, 0}, {0.16F, 0.65F, 0.16F}, steel);
      Node& thigh = add_limb(*this, cube, {0.17F * side, 0.9F, 0}, {0.22F, 0.45F, 0.22F}, steel);
      Node& shin = add_limb(thigh, cube, {0, -0.45F, 0}, {0.2F, 0.45F, 0.24F}, paint);
      sides_.push_back({side, &arm, &thigh, &shin});
    }
  }

  Camera follower() const {
    return {.position = translation + rotation * glm::vec3(1.2F, 2.8F, -5.5F),
            .target = translation + 1.3F * up};
  }

  glm::vec2 stick{0};

 protected:
  void update(float seconds) override {
    heading_ -= 2.5F * seconds * stick.x;
    stride_ += 8 * seconds * stick.y;
    rotation = glm::angleAxis(heading_, up);
    translation += 3 * seconds * stick.y * (rotation * ahead);
    for (const auto& [side, arm, thigh, shin] : sides_) {
      const float swing = 0.7F * side * std::abs(stick.y) * std::sin(stride_);
      arm->rotation = glm::angleAxis(-swing, across);
      thigh->rotation = glm::angleAxis(swing, across);
      shin->rotation = glm::angleAxis(std::max(swing, 0.0F), across);
    }
  }

 private:
  struct Side {
    float sign;
    Node *arm, *thigh, *shin;
  };

  std::vector<Side> sides_;
  float heading_;
  float stride_ = 0;
};

Texture make_texture(const Graphics& graphics, int side, Color (*color_at)(glm::vec2)) {
  std::vector<Color> pixels(std::size_t{1} * side * side);
  for (int y = 0, i = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) pixels[i++] = color_at({x, y});
  }
  return {graphics, gaso::packed_view(pixels.data(), {side, side, gaso::Format::parse("rgba32f")})};
}

glm::vec2 stick_of(const Input& input, int player) {
  constexpr std::array<std::array<Key, 4>, 2> keys{
      {{Key::d, Key::a, Key::w, Key::s}, {Key::right, Key::left, Key::up, Key::down}}};
  const auto held = [&](int i) { return input.keys.down(keys[player][i]) ? 1.0F : 0.0F; };
  return glm::clamp(
      input.controllers[player].left_stick + glm::vec2(held(0) - held(1), held(2) - held(3)), -1.0F,
      1.0F);
}

void play(const char* picture) {
  Screen screen({.title = "Split screen", .window = picture == nullptr});
  const Graphics& graphics = screen.graphics();
  const Mesh cube = Mesh::box(graphics);
  const std::array paints{Color(0.95F, 0.45F, 0.2F, 1), Color(0.2F, 0.6F, 0.95F, 1)};

  Node world;
  const Texture lawn = make_texture(graphics, 1024, [](glm::vec2 p) {
    return Color(0.5F, 0.62F, 0.45F, 1) +
           0.08F * static_cast<float>((int(p.x) ^ int(p.y)) >> 5 & 1);
  });
  world.parts = {{Mesh::box(graphics, {40, 0, 40}), {.color_map = {lawn}}}};
  const std::array robots{&world.add<Robot>(cube, paints[0], 0.1F),
                          &world.add<Robot>(cube, paints[1], 3.4F)};
  robots[0]->translation = {0, 0, -6};
  robots[1]->translation = {3, 0, 6};

  const Texture dot = make_texture(
      graphics, 16, [](glm::vec2 p) { return Color(1, 1, 1, 8 - glm::length(p - 7.5F)); });
  const Font font = Font::installed(graphics, "sans-serif", 20);
  DebugOverlay overlay(graphics);
  PostProcess glow(graphics, gaso::Pipeline::parse(R"x(
      keep(sharp) | gaussian(4) | blend(sharp, opacity=0.8)
        | expr("c.rgb * (1.1 - 0.7 * dot(uv - 0.5, uv - 0.5))"))x"));

  const auto update = [&](const Input& input, float seconds) {
    if (input.keys.pressed(Key::escape)) screen.stop();
    for (int i = 0; i < 2; ++i)
      robots[i]->stick = picture != nullptr ? glm::vec2(0, 1) : stick_of(input, i);
    world.update_tree(seconds);
  };
  const auto draw = [&](Canvas& canvas) {
    const auto half = [&](int i) {
      return Rect{i * (canvas.size().x / 2 + 2), 0, canvas.size().x / 2 - 1, canvas.size().y};
    };
    canvas.clear({0, 0, 0, 1});
    for (int i = 0; i < 2; ++i) {
      canvas.clear({0.62F, 0.76F, 0.92F, 1}, half(i));
      canvas.draw(world, robots[i]->follower(),
                  {.viewport = half(i), .lighting = {.follows_camera = false}});
    }
    glow.apply(canvas);
    // What follows is drawn over the post-process, and stays sharp.
    for (int i = 0; i < 2; ++i) {
      const glm::vec3 mark =
          robots[i]->follower().project(robots[1 - i]->translation + 2.5F * up, half(i));
      const glm::vec2 at = glm::vec2(mark) - glm::vec2(half(i).x, 0);
      std::vector<Sprite> sprites =
          font.sprites("Player " + std::to_string(i + 1), {16, canvas.size().y - 40});
      if (mark.z < 1)
        sprites.push_back(
            {.texture = dot, .position = at, .origin = {8, 8}, .tint = paints[1 - i]});
      canvas.draw(sprites, {.viewport = half(i)});
    }
    overlay.draw(canvas);
  };
  screen.run({update, draw, 1.0F / 60, picture != nullptr ? std::optional(12) : std::nullopt});
  if (picture != nullptr) gaso::save(screen.canvas().read(), picture);
}

}  // namespace

int main(int count, char** words) {
  try {
    play(count > 1 ? words[1] : nullptr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
