#pragma once

// What a Dim is made of. Only its own files include this.

#include <memory>
#include <utility>
#include <vector>

#include "omlite/base/dim.h"

namespace omlite {

/// A Dim as a sum of products of atoms: variables, quotients, minima and maxima.
class Polynomial {
 public:
  using Atom = std::shared_ptr<const Dim::Node>;
  struct Term {
    int64_t coefficient = 0;
    std::vector<Atom> factors;  ///< In order; none for the constant.

    bool operator==(const Term&) const = default;
  };

  Polynomial() = default;
  explicit Polynomial(const Dim& dim);

  /// Highest degree first.
  const std::vector<Term>& terms() const { return terms_; }
  void Add(Term term);
  void AddProduct(const Term& a, const Term& b);
  Dim ToDim() const;

  static Dim DimOf(Term term);
  static Dim OfVariable(SizeVariable variable);
  /// An atom, as it is given.
  static Dim OfOperation(SizeOperation operation, Dim left, Dim right);

 private:
  static Dim Intern(Dim::Node node);
  static void Bound(Dim::Node& node);

  std::vector<Term> terms_;
};

struct Dim::Node {
  /// A node or, with a divisor, what is left when the node plus `shift` is divided by that.
  struct Base {
    const Node* node = nullptr;
    int64_t shift = 0;
    int64_t divisor = 0;

    bool operator==(const Base&) const = default;
  };

  /// kAdd for a sum of terms, which has no constant. kMul is for a product that is too long to multiply out.
  SizeOperation operation = SizeOperation::kAdd;
  SizeVariable variable;
  Dim left;
  Dim right;
  std::vector<Polynomial::Term> terms;

  uint64_t hash = 0;
  int64_t low = 0;
  int64_t high = 0;
  int64_t typical = 0;
  int64_t weight = 1;
  bool from_data = false;
  /// It is a sum of multiples of these, plus something from `slack_low` to `slack_high`. That sees through
  /// quotients, where the bounds of separate terms would not: n - 2 * (n / 2) is 0 or 1. Empty for a node
  /// that stands for itself.
  std::vector<std::pair<Base, double>> slopes;
  double slack_low = 0;
  double slack_high = 0;
};

}  // namespace omlite
