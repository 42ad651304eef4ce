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
  Ints ints;
  std::vector<double> floats;
};

/// One use of an operator, as the AI Core's side of it needs to know it. Borrows the profile.
struct Signature {
  const Profile& profile;
  Types inputs;
  Types outputs;
  std::vector<std::optional<Tensor>> constants;  ///< One for each input; its value if that is known.
};

/// Runs an AI CPU kernel now, checks included.
Result<Tensors> RunOnCpu(const CpuCall& call, const Tensors& inputs, const Types& outputs);

/// Any operator, as an immutable value that is cheap to copy and safe to share between threads.
///
/// An operator is a plain struct of attributes. It has `kName` (or `name()`), `Infer`, and whichever of this
/// class's other members apply to it, under the same names; `Fields(FieldVisitor&)` lists its attributes.
/// Everything that decides a shape is an attribute. Members after Infer may assume that it passed.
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
  Result<Types> Infer(const Types& inputs) const { return self_->Infer(inputs); }
  /// Multiply-adds of convolutions and matrix products; 0 for other work.
  int64_t Macs(const Types& inputs) const { return self_->Macs(inputs); }

  /// Nothing for an operator that only fusion makes, which has its own Evaluate.
  std::optional<CpuCall> OnCpu(const Types& inputs) const { return self_->OnCpu(inputs); }
  /// The reference result. By default, that of OnCpu's kernel.
  Result<Tensors> Evaluate(const Tensors& inputs) const;

  /// Where the output's elements already lie in the storage of input 0, if no work is needed.
  std::optional<Layout> View(const Layout& input) const { return self_->View(input); }

  /// Ok if Emit can write this use as a tile program; otherwise the reason that it falls back.
  Status RunsOnCore(const Signature& use) const { return self_->RunsOnCore(use); }
  /// Whether Emit can address an operand (inputs are numbered first, then outputs) laid out so. Dense
  /// layouts always can be, and are not asked about. Answers for different operands are independent.
  bool Accepts(const Signature& use, size_t operand, const Layout& layout) const {
    return layout.dense() || self_->Accepts(use, operand, layout);
  }
  /// Whether the tile program is still right when output 0 takes the very bytes of this input, which has
  /// the same type and layout and shares its storage with no other input.
  bool MayOverwrite(const Signature& use, size_t input) const { return self_->MayOverwrite(use, input); }
  /// Writes the tile program. No output is empty.
  void Emit(KernelBuilder& builder) const { self_->Emit(builder); }

 private:
  struct Interface {
    virtual ~Interface() = default;
    virtual std::string_view name() const = 0;
    virtual Op Visit(FieldVisitor& visitor) const = 0;
    virtual Result<Types> Infer(const Types& inputs) const = 0;
    virtual int64_t Macs(const Types& inputs) const = 0;
    virtual std::optional<CpuCall> OnCpu(const Types& inputs) const = 0;
    virtual std::optional<Result<Tensors>> Evaluate(const Tensors& inputs) const = 0;
    virtual std::optional<Layout> View(const Layout& input) const = 0;
    virtual Status RunsOnCore(const Signature& use) const = 0;
    virtual bool Accepts(const Signature& use, size_t operand, const Layout& layout) const = 0;
    virtual bool MayOverwrite(const Signature& use, size_t input) const = 0;
    virtual void Emit(KernelBuilder& builder) const = 0;
  };

  template <typename T>
  struct Holder;

  std::shared_ptr<const Interface> self_;
};

template <typename T>
struct Op::Holder final : Interface {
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
  Result<Types> Infer(const Types& inputs) const override { return op.Infer(inputs); }
  int64_t Macs([[maybe_unused]] const Types& inputs) const override {
    if constexpr (requires { &T::Macs; })
      return op.Macs(inputs);
    else
      return 0;
  }
  std::optional<CpuCall> OnCpu([[maybe_unused]] const Types& inputs) const override {
    if constexpr (requires { &T::OnCpu; })
      return op.OnCpu(inputs);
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
  Status RunsOnCore([[maybe_unused]] const Signature& use) const override {
    if constexpr (requires { &T::Emit; })
      return op.RunsOnCore(use);
    else
      return {Code::kUnsupported, "it has no tile program"};
  }
  bool Accepts([[maybe_unused]] const Signature& use, [[maybe_unused]] size_t operand,
               [[maybe_unused]] const Layout& layout) const override {
    if constexpr (requires { &T::Accepts; })
      return op.Accepts(use, operand, layout);
    else
      return false;
  }
  bool MayOverwrite([[maybe_unused]] const Signature& use, [[maybe_unused]] size_t input) const override {
    if constexpr (requires { &T::MayOverwrite; })
      return op.MayOverwrite(use, input);
    else
      return false;
  }
  void Emit([[maybe_unused]] KernelBuilder& builder) const override {
    if constexpr (requires { &T::Emit; }) op.Emit(builder);
  }

  T op;
};

Types TypesOf(const Tensors& tensors);

}  // namespace omlite::ops
