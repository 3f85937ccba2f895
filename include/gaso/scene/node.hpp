#pragma once

#include <concepts>
#include <glm/gtc/quaternion.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gaso/scene/mesh.hpp"

namespace gaso::scene {

// The parts that one call of Canvas::draw will show, each with its world matrix.
class DrawList {
 public:
  struct Item {
    Part part;
    glm::mat4 world;
  };

  void add(const Part& part, const glm::mat4& world) { items_.push_back({part, world}); }
  const std::vector<Item>& items() const { return items_; }

 private:
  std::vector<Item> items_;
};

// A place in a tree, which owns its children. Derive from it to give it behaviour.
class Node {
 public:
  Node() = default;
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  virtual ~Node() = default;

  std::string name;
  // A point of this node is taken through these four in order, and then through its parent's.
  glm::mat4 offset{1};  // Moves the pivot, or holds a shear.
  glm::vec3 scale{1};
  glm::quat rotation{1, 0, 0, 0};
  glm::vec3 translation{0};
  bool visible = true;  // If false, nor are its children.
  std::vector<Part> parts;

  // Makes a child.
  template <std::derived_from<Node> Child = Node, class... Arguments>
  Child& add(Arguments&&... arguments) {
    return static_cast<Child&>(
        adopt(std::make_unique<Child>(std::forward<Arguments>(arguments)...)));
  }
  Node& adopt(std::unique_ptr<Node> child);
  // Takes this node from its parent. During `update_tree`, keep the result until that has returned.
  [[nodiscard]] std::unique_ptr<Node> detach();

  Node* parent() const { return parent_; }
  const std::vector<std::unique_ptr<Node>>& children() const { return children_; }
  // The first of that name, from this one down. Throws if there is none.
  Node& find(std::string_view wanted);

  glm::mat4 local_matrix() const;
  glm::mat4 world_matrix() const;
  // In the world, around all that this node and those below it draw.
  Box bounds() const;

  // These call `update` or `draw` on this node, and then on those below it.
  void update_tree(float seconds);
  void draw_tree(DrawList& list) const;

 protected:
  virtual void update(float /*seconds*/) {}
  // Adds `parts`, unless it is overridden.
  virtual void draw(DrawList& list, const glm::mat4& world) const;

 private:
  void draw_tree(DrawList& list, const glm::mat4& world) const;

  Node* parent_ = nullptr;
  std::vector<std::unique_ptr<Node>> children_;
};

}  // namespace gaso::scene
