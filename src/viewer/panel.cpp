#include "viewer/panel.hpp"

#include <fmt/format.h>
#include <imgui.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "image/layout.hpp"
#include "viewer/theme.hpp"

namespace gaso::viewer {
namespace {

constexpr float label_width = 118;

ImVec4 color_of(scene::Color c) { return {c.r, c.g, c.b, c.a}; }

void begin_window(const char* name, scene::Rect area, ImGuiWindowFlags flags = 0) {
  ImGui::SetNextWindowPos(ImVec2(area.x, area.y));
  ImGui::SetNextWindowSize(ImVec2(area.width, area.height));
  ImGui::Begin(name, nullptr,
               flags | ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoResize |
                   ImGuiWindowFlags_NoMove | ImGuiWindowFlags_NoBackground);
}

// It is filled up to its value, since a grip would hide the number.
bool show_slider(double& value, double low, double high, const std::string& format) {
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  const auto fill = [&](double share, scene::Color color) {
    const ImVec2 end(corner.x + share * ImGui::CalcItemWidth(), corner.y + ImGui::GetFrameHeight());
    ImGui::GetWindowDrawList()->AddRectFilled(corner, end, ImGui::GetColorU32(color_of(color)),
                                              ImGui::GetStyle().FrameRounding);
  };
  fill(1, theme::field);
  if (value > low) fill(std::min((value - low) / (high - low), 1.0), theme::filled);
  for (const ImGuiCol state : {ImGuiCol_FrameBg, ImGuiCol_FrameBgHovered, ImGuiCol_FrameBgActive}) {
    ImGui::PushStyleColor(state, ImVec4(1, 1, 1, state == ImGuiCol_FrameBg ? 0 : 0.06F));
  }
  const bool changed =
      ImGui::SliderScalar("##value", ImGuiDataType_Double, &value, &low, &high, format.c_str());
  ImGui::PopStyleColor(3);
  return changed;
}

// What is allowed is mostly far wider than what is of use, so a slider spans the chain's own value.
std::pair<double, double> range_of(const Knob& knob, int longest_side) {
  const auto [least, most] = std::ranges::minmax(knob.initial);
  const double size = std::max(std::abs(least), std::abs(most));
  double reach = size == 0 ? 1 : 4 * size;
  bool both_ways = least < 0 || (size == 0 && knob.low < 0);
  if (knob.kind == Knob::Kind::whole) reach = std::max(reach, 15.0);
  if (knob.kind == Knob::Kind::whole && knob.high == max_extent)
    reach = std::max<double>(2 * size, longest_side);
  if (knob.name == "degrees") {
    reach = std::max(size, 180.0);
    both_ways = true;
  }
  if (knob.parameter == nullptr && knob.high - knob.low < 1e6) return {knob.low, knob.high};
  return {std::max(knob.low, both_ways ? -reach : 0), std::min(knob.high, reach)};
}

// Returns whether the user changed it.
bool show_value(Knob& knob, std::size_t component, int longest_side) {
  double value = knob.values[component];
  ImGui::SetNextItemWidth(-1);
  if (knob.kind == Knob::Kind::boolean) {
    bool is_on = value != 0;
    ImGui::Checkbox("", &is_on);
    value = is_on ? 1 : 0;
  } else if (knob.kind == Knob::Kind::choice) {
    if (!ImGui::BeginCombo("", knob.choices.at(value).c_str())) return false;
    for (int i = 0; i < std::ssize(knob.choices); ++i) {
      if (ImGui::Selectable(knob.choices[i].c_str(), i == value)) value = i;
    }
    ImGui::EndCombo();
  } else {
    const auto [low, high] = range_of(knob, longest_side);
    // About three digits across the slider.
    const int decimals =
        knob.kind == Knob::Kind::whole ? 0 : std::clamp(3 - std::log10(high - low), 0.0, 9.0);
    show_slider(value, low, high, fmt::format("%.{}f", decimals));
  }
  const double former = knob.values[component];
  if (value != former) knob.set(component, value);
  if (ImGui::IsItemClicked(ImGuiMouseButton_Right))
    knob.values[component] = knob.initial[component];
  return knob.values[component] != former;
}

void show_knobs(const PanelContent& content, PanelActions& actions) {
  for (std::size_t index = 0; index < content.knobs.size(); ++index) {
    Knob& knob = content.knobs[index];
    if (index == 0 || knob.call != content.knobs[index - 1].call) {
      if (index > 0) ImGui::Dummy({0, 4});
      ImGui::TextColored(color_of(theme::accent), "%s", knob.group.c_str());
    }
    for (std::size_t component = 0; component < knob.values.size(); ++component) {
      ImGui::PushID(fmt::format("{} {} {}", knob.group, knob.name, component).c_str());
      ImGui::AlignTextToFramePadding();
      ImGui::TextColored(color_of(knob.is_turned() ? theme::text : theme::faint), "%s",
                         component == 0 ? knob.name.c_str() : "");
      if (knob.parameter != nullptr && ImGui::IsItemHovered())
        ImGui::SetTooltip("%s", std::string(knob.parameter->help).c_str());
      if (ImGui::GetItemRectSize().x < label_width - 20) ImGui::SameLine(label_width);
      actions.turned |= show_value(knob, component, content.longest_side);
      if (ImGui::IsItemActive() && ImGui::IsMouseDragging(ImGuiMouseButton_Left))
        actions.moving = index;
      ImGui::PopID();
    }
  }
  if (content.knobs.empty()) ImGui::TextDisabled("The chain has nothing to tune.");
}

void show_keys(const PanelContent& content) {
  const auto row = [](const char* keys, const char* effect) {
    ImGui::TextUnformatted(keys);
    ImGui::SameLine(label_width);
    ImGui::TextDisabled("%s", effect);
  };
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, ImVec2(8, 3));
  row("drag, wheel", content.shows_model ? "orbit, come closer" : "pan, zoom");
  row("F, 1", "fit, actual pixels");
  row("S", "split on or off");
  if (content.has_time) row("Space", "play or pause");
  if (content.has_time) row(",  .  arrows", "step, seek");
  row("Ctrl+click", "type a value");
  row("right click", "reset a value");
  row("Tab, Q", "hide this, quit");
  ImGui::PopStyleVar();
}

}  // namespace

PanelActions show_panel(scene::Rect area, const PanelContent& content) {
  PanelActions actions;
  begin_window("panel", area);
  show_knobs(content, actions);
  ImGui::Dummy({0, 6});
  actions.print = ImGui::Button("Print the chain  (P)", {170, 0});
  ImGui::SameLine();
  if (ImGui::Button("Reset", {-1, 0})) {
    for (Knob& knob : content.knobs) knob.values = knob.initial;
    actions.turned = true;
  }
  for (const std::string& note : content.notes) ImGui::TextWrapped("Note: %s", note.c_str());
  const float keys_height = (content.has_time ? 8 : 6) * (ImGui::GetTextLineHeight() + 3) + 24;
  ImGui::Dummy({0, std::max(0.0F, ImGui::GetContentRegionAvail().y - keys_height)});
  ImGui::Separator();
  show_keys(content);
  ImGui::End();
  return actions;
}

std::optional<double> show_transport(scene::Rect area, const Timing& timing, bool& playing) {
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, ImVec2(12, 10));
  begin_window("transport", area, ImGuiWindowFlags_NoScrollbar);
  ImGui::PopStyleVar();
  if (ImGui::Button(playing ? "Pause###play" : "Play###play", {64, 0})) playing = !playing;
  ImGui::SameLine();
  ImGui::SetNextItemWidth(-1);
  double time = timing.time;
  const double end = timing.length > 0 ? timing.length : 60 * (std::floor(time / 60) + 1);
  const std::string label = timing.length > 0 ? fmt::format("%.3f s of {:.1f}", end) : "%.3f s";
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  const bool moved = show_slider(time, 0, end, timing.caption.empty() ? label : "");
  // Not as the slider's label, which is a format for printf.
  const std::string caption = printable(timing.caption);
  const ImVec2 spare(ImGui::GetItemRectSize().x - ImGui::CalcTextSize(caption.c_str()).x,
                     ImGui::GetStyle().FramePadding.y);
  ImGui::GetWindowDrawList()->AddText({corner.x + std::max(spare.x / 2, 0.0F), corner.y + spare.y},
                                      ImGui::GetColorU32(ImGuiCol_Text), caption.c_str());
  ImGui::End();
  return moved && std::isfinite(time) ? std::optional(time) : std::nullopt;
}

}  // namespace gaso::viewer
