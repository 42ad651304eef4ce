#include "omlite/base/polynomial.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <mutex>
#include <unordered_map>

namespace omlite {
namespace {

int64_t Plus(int64_t a, int64_t b) { return Apply(SizeOperation::kAdd, a, b); }
int64_t Times(int64_t a, int64_t b) { return Apply(SizeOperation::kMul, a, b); }

uint64_t Mixed(uint64_t hash, uint64_t more) {
  hash = (hash ^ more) * 0x9e3779b97f4a7c15U;
  return hash ^ (hash >> 29U);
}

bool AtomPrecedes(const Polynomial::Atom& a, const Polynomial::Atom& b) {
  return a->hash != b->hash ? a->hash < b->hash : std::less()(a.get(), b.get());
}

bool TermPrecedes(const Polynomial::Term& a, const Polynomial::Term& b) {
  if (a.factors.size() != b.factors.size()) return a.factors.size() > b.factors.size();
  return std::ranges::lexicographical_compare(a.factors, b.factors, AtomPrecedes);
}

using Interval = std::pair<int64_t, int64_t>;

Interval Corners(SizeOperation operation, Interval a, Interval b) {
  return std::minmax({Apply(operation, a.first, b.first), Apply(operation, a.first, b.second),
                      Apply(operation, a.second, b.first), Apply(operation, a.second, b.second)});
}

/// A sum in which no term has an atom twice is least and greatest where each atom is at one of its ends. That
/// gives (h - 2) * (w - 2) the bounds of its factors. Nothing for other sums, and for those with no product,
/// many atoms or huge terms.
std::optional<Interval> BoundsAtCorners(const std::vector<Polynomial::Term>& terms) {
  constexpr size_t kMostAtoms = 5;
  constexpr int64_t kHuge = int64_t{1} << 52;
  if (terms.size() < 2 || terms[0].factors.size() < 2) return std::nullopt;
  std::vector<Polynomial::Atom> atoms;
  for (const Polynomial::Term& term : terms) {
    if (std::ranges::adjacent_find(term.factors) != term.factors.end()) return std::nullopt;
    for (const Polynomial::Atom& factor : term.factors) {
      if (std::ranges::count(atoms, factor) == 0) atoms.push_back(factor);
    }
    if (atoms.size() > kMostAtoms) return std::nullopt;
  }
  Interval bounds = {INT64_MAX, INT64_MIN};
  for (size_t corner = 0; corner < size_t{1} << atoms.size(); ++corner) {
    int64_t sum = 0;
    for (const Polynomial::Term& term : terms) {
      int64_t product = term.coefficient;
      for (const Polynomial::Atom& factor : term.factors)
        product = Times(product, ((corner >> (std::ranges::find(atoms, factor) - atoms.begin())) & 1U) != 0
                                     ? factor->high
                                     : factor->low);
      if (product > kHuge || product < -kHuge) return std::nullopt;
      sum += product;
    }
    bounds = {std::min(bounds.first, sum), std::max(bounds.second, sum)};
  }
  return bounds;
}

/// A third of the way up a short range, where most real inputs lie, and nearer the bottom of a long one.
int64_t TypicalOf(const SizeVariable& variable) {
  return std::max({variable.low, std::min<int64_t>(variable.high / 3, 256), variable.high / 16,
                   std::min<int64_t>(variable.high, 1)});
}

}  // namespace

Polynomial::Polynomial(const Dim& dim) {
  if (dim.node_ != nullptr)
    terms_ =
        dim.node_->operation == SizeOperation::kAdd ? dim.node_->terms : std::vector<Term>{{1, {dim.node_}}};
  if (dim.constant_ != 0) terms_.push_back({dim.constant_, {}});
}

void Polynomial::Add(Term term) {
  if (term.coefficient == 0) return;
  const auto place = std::ranges::lower_bound(terms_, term, TermPrecedes);
  if (place == terms_.end() || place->factors != term.factors) {
    terms_.insert(place, std::move(term));
    return;
  }
  place->coefficient = Plus(place->coefficient, term.coefficient);
  if (place->coefficient == 0) terms_.erase(place);
}

void Polynomial::AddProduct(const Term& a, const Term& b) {
  Term product{Times(a.coefficient, b.coefficient)};
  std::ranges::merge(a.factors, b.factors, std::back_inserter(product.factors), AtomPrecedes);
  Add(std::move(product));
}

Dim Polynomial::ToDim() const {
  const bool has_constant = !terms_.empty() && terms_.back().factors.empty();
  const int64_t constant = has_constant ? terms_.back().coefficient : 0;
  Dim::Node sum{.terms = {terms_.begin(), terms_.end() - (has_constant ? 1 : 0)}};
  Dim result;
  if (sum.terms.size() == 1 && sum.terms[0].coefficient == 1 && sum.terms[0].factors.size() == 1) {
    result.node_ = sum.terms[0].factors[0];
  } else if (!sum.terms.empty()) {
    result = Intern(std::move(sum));
  }
  result.constant_ = Plus(result.constant_, constant);
  return result;
}

Dim Polynomial::DimOf(Term term) {
  Polynomial polynomial;
  polynomial.Add(std::move(term));
  return polynomial.ToDim();
}

Dim Polynomial::OfVariable(SizeVariable variable) {
  return Intern({.operation = SizeOperation::kVariable, .variable = std::move(variable)});
}

Dim Polynomial::OfOperation(SizeOperation operation, Dim left, Dim right) {
  return Intern({.operation = operation, .left = std::move(left), .right = std::move(right)});
}

void Polynomial::Bound(Dim::Node& node) {
  using Base = Dim::Node::Base;
  const auto add = [&](const Base& base, double slope) {
    const auto found = std::ranges::find(node.slopes, base, &std::pair<Base, double>::first);
    (found != node.slopes.end() ? *found : node.slopes.emplace_back(base, 0)).second += slope;
  };
  const auto lean_on = [&](const Dim::Node& part, double factor) {
    if (part.slopes.empty()) return add({&part}, factor);
    for (const auto& [base, slope] : part.slopes) add(base, slope * factor);
    node.slack_low += factor * (factor > 0 ? part.slack_low : part.slack_high);
    node.slack_high += factor * (factor > 0 ? part.slack_high : part.slack_low);
  };

  if (node.operation == SizeOperation::kVariable) {
    node.low = node.variable.low;
    node.high = node.variable.high;
    node.typical = TypicalOf(node.variable);
    node.from_data = node.variable.from_data;
  } else if (node.operation == SizeOperation::kAdd) {
    for (const Term& term : node.terms) {
      Interval bounds = {term.coefficient, term.coefficient};
      int64_t typical = term.coefficient;
      for (const Atom& factor : term.factors) {
        bounds = Corners(SizeOperation::kMul, bounds, {factor->low, factor->high});
        typical = Times(typical, factor->typical);
        node.weight = Plus(node.weight, factor->weight);
        node.from_data |= factor->from_data;
      }
      node.low = Plus(node.low, bounds.first);
      node.high = Plus(node.high, bounds.second);
      node.typical = Plus(node.typical, typical);
      if (term.factors.size() == 1) {
        lean_on(*term.factors[0], static_cast<double>(term.coefficient));
      } else {
        node.slack_low += static_cast<double>(bounds.first);
        node.slack_high += static_cast<double>(bounds.second);
      }
    }
    if (const std::optional<Interval> tight = BoundsAtCorners(node.terms))
      std::tie(node.low, node.high) = *tight;
  } else {
    const Dim& a = node.left;
    const Dim& b = node.right;
    const bool divides = node.operation == SizeOperation::kFloorDiv;
    std::tie(node.low, node.high) =
        Corners(node.operation, {a.low(), a.high()},
                divides ? Interval(std::max<int64_t>(b.low(), 1), std::max<int64_t>(b.high(), 1))
                        : Interval(b.low(), b.high()));
    if (divides && b.low() < 1)
      std::tie(node.low, node.high) = std::minmax({node.low, node.high, int64_t{0}});
    node.typical = Apply(node.operation, a.typical(), b.typical());
    node.weight = Plus(Plus(a.weight(), b.weight()), 1);
    node.from_data = a.depends_on_data() || b.depends_on_data();
    if (divides && b.is_fixed() && !a.is_fixed()) {
      const auto divisor = static_cast<double>(b.value());
      lean_on(*a.node_, 1 / divisor);
      add({a.node_.get(), a.constant_, b.value()}, -1 / divisor);
      node.slack_low += static_cast<double>(a.constant_) / divisor;
      node.slack_high += static_cast<double>(a.constant_) / divisor;
    }
  }

  double low = node.slack_low;
  double high = node.slack_high;
  double magnitude = std::abs(low) + std::abs(high);
  for (const auto& [base, slope] : node.slopes) {
    const Interval range =
        base.divisor == 0 ? Interval(base.node->low, base.node->high) : Interval(0, base.divisor - 1);
    const auto [least, most] =
        std::minmax({slope * static_cast<double>(range.first), slope * static_cast<double>(range.second)});
    low += least;
    high += most;
    magnitude += std::abs(least) + std::abs(most);
  }
  // Beyond these, the doubles' rounding could pass the margin.
  constexpr double kMargin = 0x1p-6;
  const bool moderate = std::max({magnitude, std::abs(static_cast<double>(node.low)),
                                  std::abs(static_cast<double>(node.high))}) < 0x1p40;
  if (!node.slopes.empty() && moderate) {
    node.low = std::max(node.low, static_cast<int64_t>(std::ceil(low - kMargin)));
    node.high = std::min(node.high, static_cast<int64_t>(std::floor(high + kMargin)));
  }
  if (!moderate) node.slopes.clear();
}

Dim Polynomial::Intern(Dim::Node node) {
  uint64_t hash = Mixed(Mixed(static_cast<uint64_t>(node.operation), node.left.hash()), node.right.hash());
  for (const char letter : node.variable.name) hash = Mixed(hash, static_cast<unsigned char>(letter));
  hash = Mixed(Mixed(hash, node.variable.low), node.variable.high);
  for (const Term& term : node.terms) {
    hash = Mixed(hash, term.coefficient);
    for (const Atom& factor : term.factors) hash = Mixed(hash, factor->hash);
  }
  node.hash = hash;

  // The table owns no node. It forgets the dead ones whenever it has doubled.
  static std::mutex mutex;
  static std::unordered_multimap<uint64_t, std::weak_ptr<const Dim::Node>> table;
  static size_t sweep_at = 1024;
  const std::scoped_lock lock(mutex);
  Dim result;
  for (auto [entry, end] = table.equal_range(hash); entry != end; ++entry) {
    result.node_ = entry->second.lock();
    const Dim::Node* known = result.node_.get();
    if (known != nullptr && known->operation == node.operation && known->variable == node.variable &&
        known->left == node.left && known->right == node.right && known->terms == node.terms)
      return result;
  }
  Bound(node);
  if (node.low == node.high) return node.low;
  if (table.size() >= sweep_at) {
    std::erase_if(table, [](const auto& entry) { return entry.second.expired(); });
    sweep_at = std::max<size_t>(1024, 2 * table.size());
  }
  result.node_ = std::make_shared<const Dim::Node>(std::move(node));
  table.emplace(hash, result.node_);
  return result;
}

}  // namespace omlite
