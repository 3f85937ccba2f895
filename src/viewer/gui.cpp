#include "viewer/gui.hpp"

#include <imgui.h>

#include <glm/packing.hpp>

#include <array>
#include "scene/text/system_fonts.hpp"
#include "viewer/theme.hpp"

namespace gaso::viewer {
namespace {

using scene::Key;

void set_style(ImGuiStyle& style) {
  style.WindowPadding = {16, 14};
  style.FramePadding = {8, 4};
  style.ItemSpacing = {8, 5};
  style.WindowBorderSize = 0;
  style.FrameRounding = style.GrabRounding = style.PopupRounding = 4;
  style.GrabMinSize = 1;
  style.ScrollbarSize = 10;
  style.AntiAliasedLinesUseTex = false;
  const auto set = [&](scene::Color c, std::initializer_list<ImGuiCol> places) {
    for (const ImGuiCol place : places) style.Colors[place] = {c.r, c.g, c.b, c.a};
  };
  set(theme::text, {ImGuiCol_Text});
  set(theme::faint, {ImGuiCol_TextDisabled});
  set(theme::panel, {ImGuiCol_PopupBg, ImGuiCol_ScrollbarBg});
  set(theme::field,
      {ImGuiCol_FrameBg, ImGuiCol_Button, ImGuiCol_Header, ImGuiCol_Separator, ImGuiCol_Border});
  set(theme::field_lit, {ImGuiCol_FrameBgHovered, ImGuiCol_FrameBgActive, ImGuiCol_ButtonHovered,
                         ImGuiCol_ButtonActive, ImGuiCol_HeaderHovered, ImGuiCol_HeaderActive});
  set(theme::accent, {ImGuiCol_CheckMark});
  set(scene::Color(0),
      {ImGuiCol_SliderGrab, ImGuiCol_SliderGrabActive});  // Sliders are filled instead.
}

// Enough to edit a number.
constexpr auto editing_keys = std::to_array<std::pair<decltype(ImGuiKey_Tab), Key>>({
    {ImGuiKey_Tab, Key::tab},
    {ImGuiKey_LeftArrow, Key::left},
    {ImGuiKey_RightArrow, Key::right},
    {ImGuiKey_Home, Key::home},
    {ImGuiKey_End, Key::end},
    {ImGuiKey_Delete, Key::forward_delete},
    {ImGuiKey_Backspace, Key::backspace},
    {ImGuiKey_Enter, Key::enter},
    {ImGuiKey_Escape, Key::escape},
    {ImGuiKey_A, Key::a},
});

// A tap may be over before the update that learns of it.
bool is_down(const auto& switches, auto name) {
  return switches.down(name) || switches.pressed(name);
}

void pass_keys(ImGuiIO& io, const scene::Input& input) {
  const auto held = [&](Key key) { return is_down(input.keys, key); };
  const bool control = held(Key::left_control) || held(Key::right_control);
  const bool shift = held(Key::left_shift) || held(Key::right_shift);
#if IMGUI_VERSION_NUM >= 18900
  io.ConfigInputTrickleEventQueue = false;  // The input is a state, not a queue.
  io.AddKeyEvent(ImGuiMod_Ctrl, control);
  io.AddKeyEvent(ImGuiMod_Shift, shift);
  for (const auto& [theirs, ours] : editing_keys) io.AddKeyEvent(theirs, held(ours));
#else
  io.KeyCtrl = control;
  io.KeyShift = shift;
  for (const auto& [theirs, ours] : editing_keys) {
    io.KeyMap[theirs] = static_cast<int>(ours);
    io.KeysDown[static_cast<int>(ours)] = held(ours);
  }
#endif
  io.AddInputCharactersUTF8(input.typed.c_str());
}

void draw_command(scene::Canvas& canvas, const ImDrawList& list, const ImDrawCmd& command,
                  const scene::Texture& glyphs) {
  const glm::ivec2 low(command.ClipRect.x, command.ClipRect.y);
  const glm::ivec2 size = glm::ivec2(command.ClipRect.z, command.ClipRect.w) - low;
  if (size.x <= 0 || size.y <= 0 || command.ElemCount == 0) return;
  std::vector<scene::Vertex> vertices;
  for (const ImDrawIdx index :
       std::span(list.IdxBuffer.Data + command.IdxOffset, command.ElemCount)) {
    const ImDrawVert& vertex = list.VtxBuffer[index];
    vertices.push_back({.position = {vertex.pos.x, -vertex.pos.y, 0},
                        .uv = {vertex.uv.x, vertex.uv.y},
                        .color = glm::unpackUnorm4x8(vertex.col)});
  }
  scene::Node node;
  node.parts = {{scene::Mesh(canvas.graphics(), vertices),
                 {.color_map = {.texture = glyphs, .smooth = false},
                  .opacity = scene::Opacity::blended,
                  .lit = false,
                  .two_sided = true}}};
  const glm::vec3 middle(low.x + size.x / 2.0F, -low.y - size.y / 2.0F, 0);
  canvas.draw(node,
              {.position = middle + glm::vec3(0, 0, 1),
               .target = middle,
               .lens = scene::Orthographic{static_cast<float>(size.y)}},
              {.viewport = scene::Rect{low.x, low.y, size.x, size.y}, .depth = false});
}

}  // namespace

Gui::Gui(const scene::Graphics& graphics)
    : context_(ImGui::CreateContext(), ImGui::DestroyContext) {
  ImGui::SetCurrentContext(context_.get());
  ImGuiIO& io = ImGui::GetIO();
  io.IniFilename = nullptr;
  set_style(ImGui::GetStyle());

  const scene::FontFile file = scene::find_family("sans-serif");
  ImFontConfig font;
  font.FontNo = file.index & 0xFFFF;  // The rest numbers an instance of a variable font.
  font.OversampleH = 1;               // Each texel is one pixel.
  font.PixelSnapH = true;
  font.RasterizerMultiply = 1.15F;
  io.Fonts->AddFontFromFileTTF(file.path.c_str(), 16, &font);
  if (!io.Fonts->Build()) {
    io.Fonts->Clear();
    io.Fonts->AddFontDefault();
  }
  unsigned char* pixels = nullptr;
  Layout layout{.format = {Channels::rgba}};
  io.Fonts->GetTexDataAsRGBA32(&pixels, &layout.width, &layout.height);
  glyphs_ = scene::Texture(graphics, packed_view(pixels, layout));
}

void Gui::begin(const scene::Input& input, glm::ivec2 size, float seconds) {
  ImGui::SetCurrentContext(context_.get());
  ImGuiIO& io = ImGui::GetIO();
  io.DisplaySize = ImVec2(size.x, size.y);
  io.DeltaTime = seconds;
  io.MousePos = {input.mouse.position.x, input.mouse.position.y};
  io.MouseDown[0] = is_down(input.mouse, scene::MouseButton::left);
  io.MouseDown[1] = is_down(input.mouse, scene::MouseButton::right);
  io.MouseWheel = input.mouse.wheel;
  pass_keys(io, input);
  ImGui::NewFrame();
}

void Gui::end() { ImGui::Render(); }
bool Gui::wants_mouse() const { return ImGui::GetIO().WantCaptureMouse; }
bool Gui::wants_keys() const { return ImGui::GetIO().WantTextInput; }

void Gui::draw(scene::Canvas& canvas) const {
  const ImDrawData* data = ImGui::GetDrawData();
  for (int i = 0; data != nullptr && i < data->CmdListsCount; ++i) {
    for (const ImDrawCmd& command : data->CmdLists[i]->CmdBuffer)
      draw_command(canvas, *data->CmdLists[i], command, glyphs_);
  }
}

}  // namespace gaso::viewer
