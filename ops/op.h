#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "omlite/backend/aicpu/kernel.h"
#include "omlite/base/layout.h"
#include "omlite/base/result.h"
#include "omlite/base/tensor.h"
#include "omlite/ops/fields.h"

namespace omlite {
struct Profile;
}

namespace omlite::ops {

class KernelBuilder;

using Types = std::vector<TensorType>;
using Tensors = std::vector<Tensor>;

/// The AI CPU kernel that computes an operator from its inputs, in order, and its settings.
struct CpuCall {
  aicpu::KernelId kernel{};
  Dims ints;
  std::vector<double> floats;
};

/// One use of an operator, as the AI Core's side of it needs to know it. Borrows the profile.
struct Usage {
  const Profile& profile;
  ValueTypes inputs;
  ValueTypes outputs;
  std::vector<std::optional<Tensor>> constants;  ///< One for each input; its value if that is known.
};

/// The same for an operator that knows only fixed shapes.
struct Signature {
  const Profile& profile;
  Types inputs;
  Types outputs;
  std::vector<std::optional<Tensor>> constants;
};

/// Runs an AI CPU kernel now, checks included. Fails if a size is open.
Result<Tensors> RunOnCpu(const CpuCall& call, const Tensors& inputs, const ValueTypes& outputs,
                         uint64_t entropy = 0);

/// The error for an operator that is given an open size and cannot take one.
Status RefuseOpenSizes(const ValueTypes& inputs);

/// Any operator, as an immutable value that is cheap to copy and safe to share between threads.
///
/// An operator is a plain struct of attributes. It has `kName` (or `name()`), `Infer`, and whichever of this
/// class's other members apply to it, under the same names; `Fields(FieldVisitor&)` lists its attributes.
/// Everything that decides a shape is an attribute. Members after Infer may assume that it passed.
///
/// One that knows only fixed shapes takes Types and Signature in place of ValueTypes and Usage, and is
/// refused on open ones.
class Op {
 public:
  template <typename T>
    requires requires(const T& op, const Types& types) { op.Infer(types); } && (!std::is_same_v<T, Op>)
  Op(T op) : self_(std::make_shared<Holder<T>>(std::move(op))) {}

  /// The struct inside, or null if it is another one.
  template <typename T>
  const T* As() const {
    const auto* holder = dynamic_cast<const Holder<T>*>(self_.get());
    return holder != nullptr ? &holder->op : nullptr;
  }

  std::string_view name() const { return self_->name(); }
  /// Shows the attributes of a copy to `visitor`, and returns that copy with the visitor's changes.
  Op Visit(FieldVisitor& visitor) const { return self_->Visit(visitor); }
  /// The output types, or what is wrong with the inputs or attributes, which may be anything.
  Result<ValueTypes> Infer(const ValueTypes& inputs) const { return self_->Infer(inputs); }
  /// Multiply-adds of convolutions and matrix products; 0 for other work.
  Dim Macs(const ValueTypes& inputs) const { return self_->Macs(inputs); }

  /// Nothing for an operator that has no AI CPU kernel, such as a fused one.
  std::optional<CpuCall> OnCpu(const ValueTypes& inputs) const { return self_->OnCpu(inputs); }
  /// The reference result. By default, that of OnCpu's kernel. Fails if an attribute has an open size.
  Result<Tensors> Evaluate(const Tensors& inputs) const;

  /// Where the output's elements already lie in the storage of input 0, if no work is needed.
  std::optional<Layout> View(const Layout& input) const { return self_->View(input); }

  /// Ok if Emit can write this use as a tile program; otherwise the reason that it falls back.
  Status RunsOnCore(const Usage& use) const { return self_->RunsOnCore(use); }
  /// Whether Emit can address an operand (inputs are numbered first, then outputs) laid out so. Dense
  /// layouts always can be, and are not asked about. Answers for different operands are independent.
  bool Accepts(const Usage& use, size_t operand, const Layout& layout) const {
    return layout.dense() || self_->Accepts(use, operand, layout);
  }
  /// Whether the tile program is still right when output 0 takes the very bytes of this input, which has
  /// the same type and layout and shares its storage with no other input.
  bool MayOverwrite(const Usage& use, size_t input) const { return self_->MayOverwrite(use, input); }
  /// Writes the tile program. No output is empty.
  void Emit(KernelBuilder& builder) const { self_->Emit(builder); }

 private:
  struct Interface {
    virtual ~Interface() = default;
    virtual std::string_view name() const = 0;
    virtual Op Visit(FieldVisitor& visitor) const = 0;
    virtual Result<ValueTypes> Infer(const ValueTypes& inputs) const = 0;
    virtual Dim Macs(const ValueTypes& inputs) const = 0;
    virtual std::optional<CpuCall> OnCpu(const ValueTypes& inputs) const = 0;
    virtual std::optional<Result<Tensors>> Evaluate(const Tensors& inputs) const = 0;
    virtual std::optional<Layout> View(const Layout& input) const = 0;
    virtual Status RunsOnCore(const Usage& use) const = 0;
    virtual bool Accepts(const Usage& use, size_t operand, const Layout& layout) const = 0;
    virtual bool MayOverwrite(const Usage& use, size_t input) const = 0;
    virtual void Emit(KernelBuilder& builder) const = 0;
  };

  template <typename T>
  struct Holder;

  std::shared_ptr<const Interface> self_;
};

template <typename T>
struct Op::Holder final : Interface {
  static constexpr bool kTakesOpenSizes = requires(const T& op, const ValueTypes& types) { op.Infer(types); };

  /// What the operator's own members take.
  static decltype(auto) Own(const ValueTypes& types) {
    if constexpr (kTakesOpenSizes)
      return types;
    else
      return types.fixed();
  }
  static decltype(auto) Own(const Usage& use) {
    if constexpr (kTakesOpenSizes)
      return use;
    else
      return Signature{use.profile, use.inputs.fixed(), use.outputs.fixed(), use.constants};
  }

  explicit Holder(T held) : op(std::move(held)) {}

  std::string_view name() const override {
    if constexpr (requires { T::kName; })
      return T::kName;
    else
      return op.name();
  }
  Op Visit([[maybe_unused]] FieldVisitor& visitor) const override {
    T copy = op;
    if constexpr (requires { &T::Fields; }) copy.Fields(visitor);
    return copy;
  }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const override {
    if constexpr (kTakesOpenSizes) {
      return op.Infer(inputs);
    } else {
      if (!inputs.is_fixed()) return RefuseOpenSizes(inputs);
      OMLITE_ASSIGN(const Types outputs, op.Infer(inputs.fixed()));
      return ValueTypes(outputs);
    }
  }
  Dim Macs([[maybe_unused]] const ValueTypes& inputs) const override {
    if constexpr (requires { &T::Macs; })
      return op.Macs(Own(inputs));
    else
      return 0;
  }
  std::optional<CpuCall> OnCpu([[maybe_unused]] const ValueTypes& inputs) const override {
    if constexpr (requires { &T::OnCpu; })
      return op.OnCpu(Own(inputs));
    else
      return std::nullopt;
  }
  std::optional<Result<Tensors>> Evaluate([[maybe_unused]] const Tensors& inputs) const override {
    if constexpr (requires { &T::Evaluate; })
      return op.Evaluate(inputs);
    else
      return std::nullopt;
  }
  std::optional<Layout> View([[maybe_unused]] const Layout& input) const override {
    if constexpr (requires { &T::View; })
      return op.View(input);
    else
      return std::nullopt;
  }
  Status RunsOnCore([[maybe_unused]] const Usage& use) const override {
    if constexpr (requires { &T::Emit; })
      return op.RunsOnCore(Own(use));
    else
      return {Code::kUnsupported, "it has no tile program"};
  }
  bool Accepts([[maybe_unused]] const Usage& use, [[maybe_unused]] size_t operand,
               [[maybe_unused]] const Layout& layout) const override {
    if constexpr (requires { &T::Accepts; })
      return op.Accepts(Own(use), operand, layout);
    else
      return false;
  }
  bool MayOverwrite([[maybe_unused]] const Usage& use, [[maybe_unused]] size_t input) const override {
    if constexpr (requires { &T::MayOverwrite; })
      return op.MayOverwrite(Own(use), input);
    else
      return false;
  }
  void Emit([[maybe_unused]] KernelBuilder& builder) const override {
    if constexpr (requires { &T::Emit; }) op.Emit(builder);
  }

  T op;
};

Types TypesOf(const Tensors& tensors);

/// The sizes among its attributes that are not fixed.
Dims OpenSizesOf(const Op& op);
/// With its attributes' variables replaced.
Op Substituted(const Op& op, Substitution& substitution);

}  // namespace omlite::ops
