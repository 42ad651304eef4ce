#pragma once

// Sizes that only a run knows, as the compiler sees them. The runtime never does.

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "omlite/base/size_operation.h"

namespace omlite {

/// No size of a graph has a greater Dim::weight().
inline constexpr int64_t kMaxDimWeight = 20'000;

/// A size that the caller chooses with an input's shape, or that a Size operator takes from data. Its name is
/// unique in its model.
struct SizeVariable {
  std::string name;
  int64_t low = 0;
  int64_t high = 0;
  bool from_data = false;
  /// Whether converting with another flag could move that end. Otherwise the model allows no more.
  bool low_is_chosen = false;
  bool high_is_chosen = false;

  bool operator==(const SizeVariable&) const = default;
};

/// A whole number: a constant, or a polynomial over variables, rounded-down quotients, minima and maxima. It
/// is kept in one canonical form, so `==` means provably equal and `!=` only that this is not proved. It has
/// no `<`, and becomes a number only when asked. Arithmetic saturates. Immutable, cheap to copy and safe to
/// share between threads.
class Dim {
 public:
  Dim(int64_t constant = 0) : constant_(constant) {}
  Dim(std::floating_point auto) = delete;
  /// A constant if its range has one value.
  static Dim Of(SizeVariable variable);

  bool is_fixed() const { return node_ == nullptr; }
  /// It must be fixed.
  int64_t value() const;
  /// Bounds on its value, which may be loose.
  int64_t low() const;
  int64_t high() const;
  /// Its value at middling sizes, for cost rules.
  int64_t typical() const;
  bool depends_on_data() const;
  /// Null unless it is exactly one variable. It lives as long as this does.
  const SizeVariable* variable() const;
  /// The operations that it takes when written out.
  int64_t weight() const;
  /// The same in every process.
  uint64_t hash() const;

  /// Its last operation. It must be neither fixed nor a variable.
  struct Step;
  Step Split() const;

  friend bool operator==(const Dim& a, const Dim& b) {
    return a.constant_ == b.constant_ && a.node_ == b.node_;
  }
  friend Dim operator+(const Dim& a, const Dim& b);
  friend Dim operator*(const Dim& a, const Dim& b);
  friend Dim operator-(const Dim& a) { return a * -1; }
  friend Dim operator-(const Dim& a, const Dim& b) { return a + (b * -1); }
  Dim& operator+=(const Dim& other) { return *this = *this + other; }
  Dim& operator-=(const Dim& other) { return *this = *this - other; }
  Dim& operator*=(const Dim& other) { return *this = *this * other; }

  /// `b` is positive wherever the result matters.
  friend Dim FloorDiv(const Dim& a, const Dim& b);
  friend Dim CeilDiv(const Dim& a, const Dim& b) { return FloorDiv(a + b - 1, b); }
  friend Dim RoundUp(const Dim& a, const Dim& b) { return CeilDiv(a, b) * b; }
  friend Dim Mod(const Dim& a, const Dim& b) { return a - (FloorDiv(a, b) * b); }
  friend Dim Min(const Dim& a, const Dim& b);
  friend Dim Max(const Dim& a, const Dim& b);
  /// The q of a = q * b, if the polynomials show one.
  friend std::optional<Dim> ExactQuotient(const Dim& a, const Dim& b);
  /// Whether a <= b is proved.
  friend bool IsAtMost(const Dim& a, const Dim& b);

 private:
  struct Node;
  friend class Polynomial;

  int64_t constant_ = 0;
  std::shared_ptr<const Node> node_;  ///< Interned; the part that varies.
};

struct Dim::Step {
  SizeOperation operation;
  Dim left;
  Dim right;
};

struct DimHash {
  size_t operator()(const Dim& dim) const { return dim.hash(); }
};

Dim Apply(SizeOperation operation, const Dim& a, const Dim& b);

/// Appends its variables that `variables` lacks, in an order that depends on nothing else.
void CollectVariables(const Dim& dim, std::vector<Dim>& variables);

/// Replaces variables by numbers or other sizes.
class Substitution {
 public:
  void Set(const Dim& variable, Dim replacement);
  bool Has(const Dim& variable) const { return variables_.contains(variable); }
  Dim operator()(const Dim& dim);

 private:
  std::unordered_map<Dim, Dim, DimHash> variables_;
  std::unordered_map<Dim, Dim, DimHash> known_;
};

/// "2*((h+1)/2)+min(n,5)", where / rounds down. A name that is no plain word is in single quotes, and a very
/// long expression is cut short.
std::string ToString(const Dim& dim);
/// The reverse, with spaces allowed. Nothing if the text is no such expression, or `find` lacks one of its
/// names.
std::optional<Dim> ParseDim(std::string_view text,
                            const std::function<std::optional<Dim>(std::string_view name)>& find);

}  // namespace omlite
