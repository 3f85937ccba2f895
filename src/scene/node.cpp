#include "gaso/scene/node.hpp"

#include <algorithm>
#include <glm/ext/matrix_transform.hpp>

#include "base/error.hpp"
#include "base/suggest.hpp"

namespace gaso::scene {
namespace {

Node* search(Node& node, std::string_view wanted, std::vector<std::string>& others) {
  if (node.name == wanted) return &node;
  others.push_back(node.name);
  for (const auto& child : node.children()) {
    if (Node* found = search(*child, wanted, others)) return found;
  }
  return nullptr;
}

}  // namespace

Node& Node::adopt(std::unique_ptr<Node> child) {
  if (!child) fail<UsageError>("a node's child cannot be null");
  for (const Node* above = this; above != nullptr; above = above->parent_) {
    if (above == child.get()) fail<UsageError>("node '{}' cannot be put below itself", child->name);
  }
  child->parent_ = this;
  return *children_.emplace_back(std::move(child));
}

std::unique_ptr<Node> Node::detach() {
  if (parent_ == nullptr) fail<UsageError>("node '{}' has no parent to be detached from", name);
  auto& siblings = std::exchange(parent_, nullptr)->children_;
  const auto place = std::ranges::find(siblings, this, &std::unique_ptr<Node>::get);
  std::unique_ptr<Node> self = std::move(*place);
  siblings.erase(place);
  return self;
}

Node& Node::find(std::string_view wanted) {
  std::vector<std::string> others;
  if (Node* found = search(*this, wanted, others)) return *found;
  fail<UsageError>("there is no node named '{}'{}", wanted, did_you_mean(wanted, others));
}

glm::mat4 Node::local_matrix() const {
  const glm::mat4 placed = glm::translate(glm::mat4(1), translation) * glm::mat4_cast(rotation);
  return glm::scale(placed, scale) * offset;
}

glm::mat4 Node::world_matrix() const {
  return parent_ != nullptr ? parent_->world_matrix() * local_matrix() : local_matrix();
}

Box Node::bounds() const {
  DrawList list;
  draw_tree(list);
  Box box;
  for (const DrawList::Item& item : list.items()) box.include(item.part.mesh.bounds(), item.world);
  return box;
}

void Node::update_tree(float seconds) {
  update(seconds);
  // An update may add or detach children, so these are the ones that there were at the start.
  std::vector<Node*> waiting;
  waiting.reserve(children_.size());
  for (const auto& child : children_) waiting.push_back(child.get());
  for (Node* child : waiting) {
    if (child->parent_ == this) child->update_tree(seconds);
  }
}

void Node::draw_tree(DrawList& list) const { draw_tree(list, world_matrix()); }

void Node::draw_tree(DrawList& list, const glm::mat4& world) const {
  if (!visible) return;
  draw(list, world);
  for (const auto& child : children_) child->draw_tree(list, world * child->local_matrix());
}

void Node::draw(DrawList& list, const glm::mat4& world) const {
  for (const Part& part : parts) list.add(part, world);
}

}  // namespace gaso::scene
