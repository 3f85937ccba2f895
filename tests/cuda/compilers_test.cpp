// Which NVRTC a card and its driver get, on machines that the fake driver stands for.
#include "cuda/compilers.hpp"

#include "backend/cuda/compile.hpp"
#include "base/shared_library.hpp"
#include "common.hpp"
#include "fake_driver.hpp"

namespace gaso::cuda {
namespace {

class Machines : public testing::Test {
 protected:
  Properties card(int major, int minor, int driver) {
    constexpr int capability_major = 75;
    machine.attributes[capability_major] = major;
    machine.attributes[capability_major + 1] = minor;
    machine.version = driver;
    return machine.device().properties();
  }

  // Such as "12 sm_90".
  static std::string choice(const Properties& properties, std::initializer_list<int> installed) {
    std::vector<std::filesystem::path> files;
    for (const int major : installed) {
      files.push_back(SharedLibrary::own_folder() /
                      ("libnvrtc_stub_" + std::to_string(major) + ".so"));
    }
    const detail::Compilers compilers(files);
    const detail::Compiler chosen = compilers.choose(properties.architecture, properties.driver);
    return std::to_string(chosen.nvrtc->version.major) + " " + chosen.target;
  }

  FakeDriver machine;
};

TEST_F(Machines, GetAnNvrtcThatSuitsTheCardAndTheDriver) {
  EXPECT_EQ(choice(card(9, 0, 13000), {13, 12}), "13 sm_90");
  EXPECT_EQ(choice(card(9, 0, 12020), {13, 12}), "12 sm_90");
  EXPECT_EQ(choice(card(7, 0, 13000), {13, 12}), "12 sm_70");
  EXPECT_EQ(choice(card(12, 0, 13040), {12, 13}), "13 sm_120");
  EXPECT_EQ(choice(card(9, 0, 13000), {11, 12}), "12 sm_90");  // The first cannot be loaded.
}

TEST_F(Machines, GetPtxForACardThatIsNewerThanNvrtc) {
  EXPECT_EQ(choice(card(12, 0, 13000), {12}), "12 compute_90");
  EXPECT_EQ(choice(card(14, 0, 14000), {13, 12}), "13 compute_120");
}

TEST_F(Machines, AreToldWhyNoNvrtcSuits) {
  EXPECT_TRUE(
      refuses<Error>("for CUDA 12.8, cannot load", [&] { choice(card(9, 0, 12080), {13}); }));
  EXPECT_TRUE(refuses<Error>("cannot compile for sm_70", [&] { choice(card(7, 0, 13000), {13}); }));
  EXPECT_TRUE(refuses<Error>("nvidia-cuda-nvrtc-cu12", [&] { choice(card(7, 0, 13000), {13}); }));
  EXPECT_TRUE(refuses<Error>("update the driver", [&] { choice(card(8, 0, 11080), {13, 12}); }));
}

TEST_F(Machines, AreOfferedOnlyIfTheyCanRunAKernel) {
  GASO_NEED_NVRTC();
  EXPECT_TRUE(
      refuses<Error>("need sm_61 or later", [&] { gpu::check_can_run(card(5, 2, 12080)); }));
  EXPECT_TRUE(refuses<Error>("cannot load", [&] { gpu::check_can_run(card(9, 0, 11080)); }));
  EXPECT_NO_THROW(gpu::check_can_run(card(9, 0, 14000)));
}

TEST_F(Machines, HaveTheirDriverFinishPtx) {
  GASO_NEED_NVRTC();
  constexpr std::string_view source = R"(extern "C" __global__ void f(int* p) { *p = 1; })";
  machine.jit_cubin = compile(source, {9, 0}).cubin;
  card(99, 0, 99000);
  Module::from_source(Context::primary(machine.device()), source).kernel("f");
  EXPECT_EQ(machine.count("cuLinkComplete"), 1);
}

}  // namespace
}  // namespace gaso::cuda
