#include <numbers>

#include "drawing.hpp"

namespace gaso::scene {
namespace {

using test::fails_with;
using test::identical;
using Geometry = Drawing;

constexpr float pi = std::numbers::pi_v<float>;

TEST_F(Geometry, KnownPointsLandOnComputedPixels) {
  // At 90 degrees and 5 units away, 5 units span half the height.
  const Camera camera{.lens = Perspective{pi / 2}};
  EXPECT_THAT(glm::vec2(camera.project({2.5F, 1.25F, 0}, canvas.area())),
              IsNear(glm::vec2(80, 30), 1e-4));
  EXPECT_THAT(glm::vec2(flat().project({-3, 2, 1}, {10, 20, 120, 80})),
              IsNear(glm::vec2(40, 40), 1e-4));

  add_box(world, {2.5F, 1.25F, 0}, {1, 0.5F, 0}, plain(red));
  canvas.draw(world, camera);
  EXPECT_EQ(marked_area(canvas.read()), (Rect{76, 28, 8, 4}));
  EXPECT_EQ(at({80, 30}), pixel_of(red));
}

TEST_F(Geometry, UnprojectUndoesProjectAndReadsTheDepthImage) {
  add_box(world, {}, {20, 20, 2}, {});
  for (Camera camera : {Camera(), flat()}) {
    camera.position = {0.3F, 0.2F, 5};
    const glm::vec3 point(0.7F, -0.4F, 1.5F);
    const Rect viewport{7, 9, 100, 50};
    EXPECT_THAT(camera.unproject(camera.project(point, viewport), viewport), IsNear(point, 1e-3));

    canvas.clear(black);
    canvas.draw(world, camera, {.viewport = viewport});
    const Image depth = canvas.read_depth();
    EXPECT_EQ(read_sample(depth, 0, 0, 0), 1);
    EXPECT_NEAR(camera.unproject({30.5F, 20.5F, read_sample(depth, 30, 20, 0)}, viewport).z, 1,
                0.01);
  }
  EXPECT_GT(Camera().project({0, 0, 9}, canvas.area()).z, 1);
}

TEST_F(Geometry, AChildFollowsItsParent) {
  Node& parent = world.add();
  const Node& child = add_box(parent, {1, 0, 0}, {1, 0.2F, 0.2F}, plain(green));
  parent.scale = glm::vec3(2);
  parent.rotation = glm::angleAxis(pi / 2, glm::vec3(0, 0, 1));
  parent.translation = {3, -1, 0};
  EXPECT_THAT(glm::vec3(child.world_matrix()[3]), IsNear(glm::vec3(3, 1, 0), 1e-5));
  EXPECT_THAT(world.bounds().high, IsNear(glm::vec3(3.2F, 2, 0.2F), 1e-5));
  canvas.draw(world, flat());
  EXPECT_EQ(marked_area(canvas.read()), (Rect{88, 20, 4, 20}));

  parent.visible = false;
  EXPECT_TRUE(world.bounds().empty());
}

TEST_F(Geometry, TheNearerWinsInEitherOrder) {
  const Node& near = add_box(world, {0, 0, 1}, glm::vec3(1), plain(red));
  const Node& far = add_box(world, {0, 0, -1}, glm::vec3(2), plain(blue));
  for (const auto& order : {std::array{&near, &far}, {&far, &near}}) {
    canvas.clear(black);
    for (const Node* node : order) canvas.draw(*node, flat());
    EXPECT_EQ(at({60, 40}), pixel_of(red));
    EXPECT_EQ(at({68, 40}), pixel_of(blue));
  }
  canvas.draw(world, flat(), {.depth = false});
  EXPECT_EQ(at({60, 40}), pixel_of(blue));
}

TEST_F(Geometry, ClearSurfacesAreSortedFromTheBack) {
  add_box(world, {0, 0, 2}, glm::vec3(1), plain({1, 0, 0, 0.5F}));
  add_box(world, {0, 0, 0}, glm::vec3(1), plain({0, 1, 0, 0.5F}));
  add_box(world, {0, 0, -2}, glm::vec3(1), plain(blue));
  canvas.draw(world, flat());
  EXPECT_THAT(at({60, 40}), IsNear(Pixel(128, 64, 64, 255), 1));
}

TEST_F(Geometry, AModelLooksTheSameAfterSprites) {
  const Texture texture(graphics, noise_image(test::layout_of(8, 8, "rgba8")));
  add_box(world, {}, glm::vec3(2), {.color_map = {texture}}).rotation =
      glm::quat(glm::vec3(0.4F, 0.6F, 0));
  add_box(world, {1, 0, -2}, glm::vec3(2), {});
  canvas.draw(world, {});
  const Image before = canvas.read();
  for (const Blend blend : {Blend::over, Blend::add, Blend::multiply, Blend::replace}) {
    canvas.draw(Sprite{.texture = texture, .blend = blend, .sampling = Sampling::nearest},
                {.viewport = Rect{3, 3, 9, 9}});
    canvas.clear(black);
    canvas.draw(world, {});
    EXPECT_TRUE(identical(canvas.read(), before));
  }
}

TEST_F(Geometry, EachViewportHasItsOwnAspectAndKeepsToItself) {
  world.parts = {{Mesh::sphere(graphics, 2), plain(red)}};
  for (const Rect viewport : {Rect{2, 0, 50, 80}, Rect{10, 40, 110, 40}}) {
    canvas.clear(black);
    canvas.draw(world, flat(), {.viewport = viewport});
    const int side = viewport.height / 2;
    EXPECT_EQ(marked_area(canvas.read()),
              (Rect{viewport.x + (viewport.width - side) / 2, viewport.y + side / 2, side, side}));
  }
  canvas.clear(black);
  canvas.draw(world, flat(), {.viewport = Rect{50, 0, 10, 80}});
  EXPECT_EQ(marked_area(canvas.read()).width, 10);
}

TEST_F(Geometry, LightFallsByTheCosineInLinearLight) {
  Node& box = add_box(world, {}, glm::vec3(2), {.specular = glm::vec3(0)});
  const SceneOptions options{
      .lighting = {.lights = {{{0, std::sqrt(3.0F), 1}}}, .ambient = glm::vec3(0)}};
  for (const float mirror : {1.0F, -1.0F}) {
    box.scale.x = mirror;
    canvas.clear(black);
    canvas.draw(world, flat(), options);
    EXPECT_THAT(at({60, 40}), IsNear(Pixel(188, 188, 188, 255), 1));  // Half, in sRGB.
  }
  // This map tilts the surface up by 60 degrees, to face the light.
  box.parts[0].material.normal_map = {
      Texture(graphics, test::image_of(test::layout_of(1, 1, "rgb8"), {128, 238, 191}))};
  canvas.draw(world, flat(), options);
  EXPECT_THAT(at({60, 40}), IsNear(Pixel(255), 1));
}

TEST_F(Geometry, ATextureLiesUprightAndCutsOut) {
  const Image image = test::image_of(test::layout_of(2, 2, "rgba8"),
                                     {200, 9, 9, 255, 9, 100, 9, 255, 9, 9, 50, 255, 9, 9, 9, 0});
  add_box(world, {}, glm::vec3(4),
          {.color_map = {.texture = Texture(graphics, image), .smooth = false},
           .opacity = Opacity::cutout,
           .lit = false});
  canvas.draw(world, flat());
  EXPECT_EQ(at({50, 30}), Pixel(200, 9, 9, 255));
  EXPECT_EQ(at({70, 30}), Pixel(9, 100, 9, 255));
  EXPECT_EQ(at({70, 50}), pixel_of(black));
}

TEST_F(Geometry, EdgesAreMultisampledAndKeepTheirColourOverNothing) {
  add_box(world, {}, {2.1F, 2, 2}, plain(red));
  canvas.clear(Color(0));
  canvas.draw(world, flat());
  EXPECT_THAT(at({70, 40}), IsNear(Pixel(255, 0, 0, 128), 1));
  Canvas rough(graphics, {8, 8}, 1);
  EXPECT_EQ(rough.samples(), 1);
}

TEST_F(Geometry, FramingShowsAllOfABoxAtAnyAspect) {
  const Box box{{100, -3, 7}, {104, 9, 8}};
  for (Camera camera : {Camera(), flat()}) {
    for (const Rect viewport : {Rect{0, 0, 30, 200}, Rect{0, 0, 200, 30}}) {
      camera.frame(box, viewport.aspect());
      camera.orbit(1, 0.5F);
      for (const glm::vec3 corner : {box.low, box.high}) {
        const glm::vec3 share =
            camera.project(corner, viewport) / glm::vec3(viewport.width, viewport.height, 1);
        EXPECT_THAT(share, IsNear(glm::vec3(0.5F), 0.5));
      }
    }
  }
}

TEST_F(Geometry, NodesUpdateAndMayLeaveTheTreeMeanwhile) {
  struct Leaver : Node {
    void update(float seconds) override {
      age += seconds;
      kept = detach();
    }
    float age = 0;
    std::unique_ptr<Node> kept;
  };
  const std::array leavers{&world.add<Leaver>(), &world.add<Leaver>()};
  world.update_tree(2);
  EXPECT_TRUE(world.children().empty());
  for (Leaver* leaver : leavers) {
    EXPECT_EQ(leaver->age, 2);
    world.adopt(std::move(leaver->kept)).name = "elbow";
  }
  EXPECT_EQ(&world.find("elbow"), leavers[0]);
  EXPECT_THAT([&] { world.find("elbwo"); }, fails_with<UsageError>("did you mean 'elbow'"));
}

TEST_F(Geometry, MistakesAreNamed) {
  const auto draws = [&](const Camera& camera) {
    return [=, this] { canvas.draw(world, camera); };
  };
  EXPECT_THAT(draws({.position = {}}), fails_with<UsageError>("no direction"));
  EXPECT_THAT(draws({.lens = Perspective{45}}), fails_with<UsageError>("radians"));
  EXPECT_THAT(draws({.nearest = 0}), fails_with<UsageError>("above 0"));
  EXPECT_THAT([&] { Canvas(graphics, {1 << 20, 1}); }, fails_with<UsageError>("sides from 1 to"));
  EXPECT_THAT([&] { Mesh(graphics, std::vector<Vertex>(2), std::array{0U, 1U, 2U}); },
              fails_with<UsageError>("no vertex 2"));
  world.parts = {{Mesh::box(Graphics()), {}}};
  EXPECT_THAT(draws({}), fails_with<UsageError>("another Graphics"));
}

}  // namespace
}  // namespace gaso::scene
