#include "opt/linear_form.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "ir/ops.hpp"

namespace gaso::opt {
namespace {

using ir::Op;
using MaybeForm = std::optional<LinearForm>;

constexpr std::size_t most_terms = 4;

MaybeForm product(const LinearForm& a, const LinearForm& b) {
  if (b.is_constant()) return a * b.constant;
  return a.is_constant() ? MaybeForm(b * a.constant) : std::nullopt;
}

// Adding a huge literal is a way to round, so there the rounding is what was meant.
bool is_huge_literal(const ir::Function& function, ir::Id id) {
  const ir::Node& node = function[id];
  return node.op == Op::constant && node.type == ir::Type::f32 &&
         std::abs(ir::number_of(node.type, node.immediate)) >= 0x1p23;
}

MaybeForm derive(const ir::Function& function, const std::vector<LinearForm>& forms, ir::Id id) {
  const ir::Node& node = function[id];
  const auto form = [&](int index) -> const LinearForm& { return forms[node.args[index]]; };
  switch (node.op) {
    case Op::constant:
      return LinearForm{{}, ir::number_of(node.type, node.immediate)};
    case Op::uniform: {
      const ir::Uniform& uniform = function.uniforms[node.immediate];
      if (!uniform.is_literal()) return std::nullopt;
      return LinearForm{{}, ir::number_of(node.type, uniform.bits)};
    }
    case Op::to_float:
      return form(0);
    case Op::negate:
      return form(0) * -1;
    case Op::add:
      return is_huge_literal(function, node.args[1]) ? MaybeForm() : form(0) + form(1);
    case Op::sub:
      return form(0) + form(1) * -1;
    case Op::mul:
      return product(form(0), form(1));
    case Op::div:
      return form(1).is_constant() ? form(0) * (1 / form(1).constant) : MaybeForm();
    case Op::fma: {
      const MaybeForm scaled = product(form(0), form(1));
      return scaled ? *scaled + form(2) : MaybeForm();
    }
    case Op::floor_div:
      if (!form(0).is_constant()) return std::nullopt;
      return LinearForm{{}, std::floor(form(0).constant / form(1).constant)};
    default:
      return std::nullopt;
  }
}

bool is_usable(const LinearForm& form, double largest) {
  const auto ordinary = [largest](double number) { return std::abs(number) < largest; };
  return form.terms.size() <= most_terms && ordinary(form.constant) &&
         std::ranges::all_of(form.terms, ordinary, &Term::factor);
}

bool may_wrap(const ir::Function& function, ir::Id id) {
  return function[id].type == ir::Type::i32 && function[id].op != Op::uniform &&
         !function.bounds[id].within(-0x1p31 + 1, 0x1p31 - 2);
}

}  // namespace

LinearForm operator*(LinearForm form, double factor) {
  form.constant *= factor;
  for (Term& term : form.terms) term.factor *= factor;
  std::erase_if(form.terms, [](const Term& term) { return term.factor == 0; });
  return form;
}

LinearForm operator+(LinearForm a, const LinearForm& b) {
  a.constant += b.constant;
  for (const Term& term : b.terms) {
    const auto place = std::ranges::lower_bound(a.terms, term.atom, {}, &Term::atom);
    if (place != a.terms.end() && place->atom == term.atom) {
      place->factor += term.factor;
    } else {
      a.terms.insert(place, term);
    }
  }
  return std::move(a) * 1;
}

std::vector<LinearForm> linear_forms(const ir::Function& function, Sums sums) {
  std::vector<LinearForm> forms;
  forms.reserve(function.nodes.size());
  for (ir::Id id = 0; id < function.size(); ++id) {
    const bool wraps = may_wrap(function, id);
    MaybeForm form = wraps && sums == Sums::exact ? std::nullopt : derive(function, forms, id);
    forms.push_back(form && is_usable(*form, wraps ? 0x1p31 : 0x1p60) ? std::move(*form)
                                                                      : LinearForm{{{id}}});
  }
  return forms;
}

}  // namespace gaso::opt
