#include <pthread.h>
#include <algorithm>
#include <atomic>
#include <random>

#include "base/files.hpp"
#include "drawing.hpp"
#include "gaso/io.hpp"
#include "support/files.hpp"

namespace gaso::scene {
namespace {

namespace fs = std::filesystem;
using test::fails_with;
using testing::ElementsAre;
using testing::HasSubstr;

class Models : public Drawing {
 protected:
  // A square of 4 units, with these lines in its material.
  fs::path write_square(const std::string& material) {
    folder.write("square.mtl", "newmtl paint\nKd 1 1 1\n" + material);
    return folder.write(
        "square.obj",
        "mtllib square.mtl\no sheet\nusemtl paint\nv -2 -2 0\nv 2 -2 0\nv 2 2 0\nv -2 2 0\n"
        "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n");
  }
  void draw_evenly_lit(const Node& tree) {
    canvas.draw(tree, flat(), {.lighting = {.lights = {}, .ambient = glm::vec3(1)}});
  }

  test::TemporaryFolder folder;
};

class SampleModels : public Models {
 protected:
  void SetUp() override {
    if (!fs::exists(samples)) GTEST_SKIP() << "assimp-testmodels is not installed";
  }

  const fs::path samples = "/usr/share/assimp/models";
};

TEST_F(Models, ATextureIsFoundWhateverItsPathAndLiesUpright) {
  std::vector<double> rows(64, 200);
  std::fill_n(rows.begin(), 32, 100);
  save(test::image_of(test::layout_of(8, 8, "gray8"), rows), folder / "Top and bottom.png");
  const Model model(graphics, write_square("map_Kd C:\\Users\\art\\TOP AND BOTTOM.PNG\n"));
  EXPECT_THAT(model.notes(), ElementsAre());
  draw_evenly_lit(*model.instance());
  EXPECT_EQ(marked_area(canvas.read()), (Rect{40, 20, 40, 40}));
  EXPECT_EQ(at({60, 30}), Pixel(100, 100, 100, 255));
  EXPECT_EQ(at({60, 50}), Pixel(200, 200, 200, 255));
}

TEST_F(Models, WhatIsMissingIsNotedAndTheRestIsDrawn) {
  const Model model(graphics, write_square("map_Kd gone.png\n"));
  EXPECT_THAT(model.notes(),
              ElementsAre(HasSubstr("without its texture 'gone.png': it was not found")));
  draw_evenly_lit(*model.instance());
  EXPECT_EQ(at({60, 40}), Pixel(255));

  folder.write("gone.png", "\x89PNG");
  EXPECT_THAT(Model(graphics, folder / "square.obj").notes(), ElementsAre(HasSubstr("cut off")));
  fs::remove(folder / "square.mtl");
  EXPECT_THAT(Model(graphics, folder / "square.obj").notes(),
              ElementsAre(HasSubstr("'square.mtl' was not found")));
}

TEST_F(Models, KeepTheirHierarchyAndEachInstanceMovesAlone) {
  const Model model(
      graphics,
      folder.write("arm.gltf",
                   R"({"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}],
    "nodes": [{"name": "shoulder", "translation": [1, 0, 0], "scale": [2, 2, 2], "children": [1]},
              {"name": "hand", "translation": [0, 1, 0], "mesh": 0}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
    "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [0.5, 0, 1, 1]}}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0]}],
    "bufferViews": [{"buffer": 0, "byteLength": 36}],
    "buffers": [{"byteLength": 36, "uri": "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA"}]})"));
  const std::unique_ptr<Node> moved = model.instance();
  EXPECT_EQ(moved->find("hand").parent()->name, "shoulder");
  moved->find("shoulder").translation.y = -3;
  EXPECT_THAT(moved->bounds().low, IsNear(glm::vec3(1, -1, 0), 1e-5));
  EXPECT_THAT(model.instance()->bounds().high, IsNear(glm::vec3(3, 4, 0), 1e-5));
  draw_evenly_lit(*moved);
  EXPECT_THAT(at({73, 47}), IsNear(Pixel(188, 0, 255, 255), 1));
}

TEST_F(Models, ThatCannotBeReadAreNamed) {
  const auto loads = [&](const fs::path& file) { return [=, this] { Model(graphics, file); }; };
  EXPECT_THAT(loads(folder / "gone.obj"), fails_with("gone.obj"));
  EXPECT_THAT(loads(folder.write("a.stl", "solid")), fails_with<UsageError>("use .gltf"));
  EXPECT_THAT(loads(folder.write("empty.fbx", "")), fails_with("empty.fbx': the file is empty"));
  for (const char* name : {"bad.glb", "bad.gltf", "bad.obj", "bad.fbx", "bad.x"}) {
    EXPECT_THAT(loads(folder.write(name, "This is not a model of anything.\n")), fails_with(name));
  }
}

TEST_F(SampleModels, TexturesAreTurnedAsGltfSays) {
  // If they are, this arrow's shaft runs down towards a mark that is a little to its right.
  canvas = Canvas(graphics, {400, 400});
  const Model model(graphics, samples / "glTF2/textureTransform/TextureTransformTest.gltf");
  const std::unique_ptr<Node> tree = model.instance();
  const Node& square = tree->find("Rotation");
  const glm::vec3 middle = square.world_matrix()[3];
  canvas.draw(square,
              {.position = middle + glm::vec3(0, 0, 1), .target = middle, .lens = Orthographic{1}});
  EXPECT_LT(at({80, 210}).g, 20);
  EXPECT_GT(at({210, 80}).g, 150);
}

TEST_F(SampleModels, DamageIsAnErrorAndNeverACrash) {
  std::mt19937 random(1);
  int refused = 0;
  for (const char* name :
       {"X/test_cube_binary.x", "FBX/box.fbx", "glTF2/BoxTextured-glTF-Binary/BoxTextured.glb"}) {
    const std::string whole = read_file(samples / name);
    for (int round = 0; round < 20; ++round) {
      std::string bytes = whole;
      for (int i = 0; i < 3; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
      try {
        Model(graphics, folder.write("damaged" + fs::path(name).extension().string(), bytes));
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), HasSubstr("cannot read the model"));
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 10);
}

// A fork would run the handlers of every library in the program, and copy its page tables.
TEST_F(SampleModels, LoadingDoesNotFork) {
  static std::atomic<int> forks = 0;
  pthread_atfork([] { ++forks; }, nullptr, nullptr);
  EXPECT_THAT(Model(graphics, samples / "FBX/box.fbx").instance()->children(),
              testing::Not(testing::IsEmpty()));
  EXPECT_EQ(forks, 0);
}

TEST_F(SampleModels, AllThatAreValidRender) {
  // Each of these, or the folder that it starts with, is made to be refused or has no geometry.
  // The last two have been through a conversion of text, and their headers no longer fit them.
  const auto is_invalid = [](const std::string& name) {
    return std::ranges::any_of(
        std::array{"invalid/", "glTF2/TestNoRootNode/", "glTF2/SchemaFailures/",
                   "glTF2/wrongTypes/", "glTF2/IndexOutOfRange/All", "glTF2/issue_3269/",
                   "glTF2/BoxWithInfinites", "glTF2/RecursiveNodes/", "glTF2/MissingBin/",
                   "glTF/BoxTextured-glTF-Binary/", "FBX/transparentTest.fbx"},
        [&](const char* start) { return name.starts_with(start); });
  };
  int count = 0;
  for (const fs::path& file : fs::recursive_directory_iterator(samples)) {
    if (!Model::is_named_by(file) || !fs::is_regular_file(file)) continue;
    const std::string name = file.lexically_relative(samples);
    SCOPED_TRACE(name);
    ++count;
    try {
      const std::unique_ptr<Node> tree = Model(graphics, file).instance();
      Camera camera{.position = {1, 1, 2}};
      camera.frame(tree->bounds(), canvas.area().aspect());
      canvas.clear(Color(0));
      canvas.draw(*tree, camera);
      const bool has_no_area = name == "OBJ/number_formats.obj";
      EXPECT_EQ(marked_area(canvas.read()).empty(), has_no_area);
    } catch (const Error& error) {
      EXPECT_TRUE(is_invalid(name)) << error.what();
      EXPECT_THAT(error.what(), HasSubstr(name));
    }
  }
  EXPECT_GT(count, 100);
}

}  // namespace
}  // namespace gaso::scene
