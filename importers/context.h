#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "omlite/importers/attribute.h"
#include "omlite/importers/builder.h"

namespace omlite::importer {

class Scope;

/// The names of classes, as a JSON list.
struct Labels {
  std::string list;
  /// The tensor holds positions in the list, where the model has the text. Otherwise its last axis follows
  /// the list.
  bool replace_text = false;
};

/// One ONNX node as a handler sees it. It records what is read: an attribute or a trailing input that the
/// handler never asks about fails the node. A getter with no fallback refuses if the attribute is missing.
class Context : public Builder {
 public:
  struct Use {
    std::string name;
    std::string_view type;
    int64_t opset = 0;
    Values inputs;
    std::vector<bool> wanted;  ///< For each output, whether anything reads it.
    std::vector<OnnxAttribute> attributes;
    size_t named_outputs = 0;
    Values
        states;  ///< For each output, the input that it becomes in the next run, or kOmitted. May be empty.
  };

  Context(Workspace& workspace, Scope& scope, Use use);

  std::string_view op_type() const { return use_.type; }
  int64_t opset() const { return use_.opset; }
  /// For the handlers of operators that hold subgraphs or need the import's options.
  Scope& scope() const { return scope_; }

  size_t input_count() const { return use_.inputs.size(); }
  bool has_input(size_t index) { return optional_input(index).has_value(); }
  std::optional<Value> optional_input(size_t index);
  Value input(size_t index);
  /// All of them from `first` on; none may be omitted.
  Values inputs(size_t first = 0);
  /// Lets one handler prepare the operands of another.
  void ReplaceInput(size_t index, Value value) { use_.inputs[index] = value; }

  size_t output_count() const { return use_.wanted.size(); }
  /// How many of them the node does not omit, whether or not anything reads them.
  size_t named_outputs() const { return use_.named_outputs; }
  bool wants_output(size_t index) const { return index < output_count() && use_.wanted[index]; }

  Value state_of(size_t output) const { return output < use_.states.size() ? use_.states[output] : kOmitted; }
  /// Those of output 0.
  std::optional<Labels>& labels() { return labels_; }

  bool Has(std::string_view name) const;
  int64_t Int(std::string_view name, std::optional<int64_t> fallback = std::nullopt);
  bool Flag(std::string_view name, bool fallback = false) { return Int(name, fallback ? 1 : 0) != 0; }
  float Float(std::string_view name, std::optional<float> fallback = std::nullopt);
  std::string String(std::string_view name, std::optional<std::string> fallback = std::nullopt);
  /// A string that must be one of `choices`, the first of which is the default. Gives the element of
  /// `choices`.
  std::string_view Choice(std::string_view name, std::initializer_list<std::string_view> choices);
  /// An element type's number. The number 0 stands for a missing attribute.
  DataType Type(std::string_view name, std::optional<DataType> fallback = std::nullopt);
  /// Lists are empty if the attribute is missing.
  Ints IntList(std::string_view name);
  std::vector<float> FloatList(std::string_view name);
  std::vector<std::string> StringList(std::string_view name);
  Tensor TensorAttribute(std::string_view name);
  const SourceGraph& Body(std::string_view name);
  /// For attributes that cannot change an inference's result.
  void Ignore(std::string_view name) { Find(name); }

  /// Integers that were the attribute `name` before opset `since`, and the input `index` from then on.
  std::optional<Ints> MovedInts(std::string_view name, int64_t since, size_t index);

  /// The same for numbers that only the run may know.
  std::optional<Dims> MovedDims(std::string_view name, int64_t since, size_t index);

  /// Runs `handler` with every f16 and bf16 input as f32, and rounds its f32 results, once, to the type of
  /// input 0.
  Values RunInF32(Values (*handler)(Context&));
  /// For such a handler: the type that input 0 had.
  DataType stored_type() const { return stored_type_; }

  /// Refuses if the handler passed over an attribute or an input.
  void CheckAllRead() const;

 private:
  const OnnxAttribute* Find(std::string_view name);
  template <typename T>
  T Get(std::string_view name, std::string_view kind, std::optional<T> fallback);

  Scope& scope_;
  Use use_;
  std::vector<bool> read_;
  size_t inputs_read_ = 0;
  std::optional<Labels> labels_;
  DataType stored_type_ = DataType::kUndefined;
};

}  // namespace omlite::importer
