#pragma once

// ONNX models to graphs. Bad input gives an error; only std::bad_alloc is ever thrown.

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "omlite/base/result.h"
#include "omlite/base/tensor.h"
#include "omlite/graph/graph.h"
#include "omlite/importers/attribute.h"

namespace omlite {

struct InputShape {
  std::string name;
  Shape shape;
};

/// Makes an input a constant, so that it is no longer an input.
struct InputValue {
  std::string name;
  /// Text is numbers with commas between them ("16000", "1,3,8", "true"), read as the input's type. One
  /// number fills the whole input.
  std::variant<Tensor, std::string> value;
};

/// A plug-in's operator. It takes precedence over a built-in one or a function of the same name.
struct CustomOperator {
  std::string domain;  ///< Empty for ONNX's default domain.
  std::string type;
  /// The graph operator that does one node's work. It should refuse attributes that it does not know.
  Result<ops::Op> (*make)(std::span<const OnnxAttribute> attributes, const ops::Types& inputs) = nullptr;
};

struct ImportOptions {
  /// Needed for inputs with a dimension that the model leaves open.
  std::vector<InputShape> input_shapes;
  std::vector<InputValue> input_values;
  /// Replaces the model's outputs. Each is a tensor's name, a node's name, or "node:K" for its output K.
  std::vector<std::string> out_nodes;
  /// The most rows that a result sized by data, or a loop's stacked output, may have where the graph gives
  /// no bound. A run that passes it fails.
  int64_t default_bound = 1024;
  std::vector<CustomOperator> custom_operators;
};

/// How far one ONNX node got.
struct NodeVerdict {
  enum class Stage : uint8_t {
    kImported,
    kUnknownOperator,  ///< omlite does not have this operator at this opset.
    kUnsupportedUse,   ///< It has, but not with these types, shapes or attributes.
    kNotReached,       ///< The operator is known, but an earlier failure hides its inputs.
    kUnused,           ///< No output depends on it.
  };

  std::string name;  ///< As in the `origins` of the graph's nodes.
  std::string type;  ///< "Conv", or "com.microsoft.Attention" outside the default domain.
  int64_t opset = 0;
  Stage stage = Stage::kImported;
  std::string reason;  ///< Empty if it was imported.
};

/// What a model says of itself. Names are the file's own bytes: escape them before showing them.
struct OnnxDescription {
  struct Dimension {
    std::optional<int64_t> size;
    std::string symbol;  ///< May be empty even if there is no size.
  };
  struct Port {
    std::string name;
    DataType dtype = DataType::kUndefined;  ///< Undefined unless it is a tensor of a type that omlite has.
    std::string type_name;                  ///< "f32", "string", "sequence"...
    std::optional<std::vector<Dimension>> shape;  ///< Nothing if even the rank is open.
  };
  struct Opset {
    std::string domain;  ///< Empty for the default domain.
    int64_t version = 0;
  };
  struct OperatorCount {
    std::string type;
    int64_t count = 0;
  };

  int64_t ir_version = 0;
  std::string producer;
  std::vector<Opset> opsets;
  std::vector<Port> inputs;  ///< Without those that an initializer fills.
  std::vector<Port> outputs;
  std::vector<OperatorCount> operators;  ///< Commonest first; subgraphs and functions included.
  int64_t weight_bytes = 0;
};

/// "f32[batch,3,?,?]".
std::string ToString(const OnnxDescription::Port& port);

namespace importer {
struct SourceModel;
}

/// A parsed model with its weights. Immutable, cheap to copy and safe to share between threads. All graphs
/// imported from it share the weights, and may outlive it.
class OnnxModel {
 public:
  /// External weights are read from the file's folder or below it.
  static Result<OnnxModel> Open(const std::string& path);
  /// Copies what it needs. Fails if the model has external weights.
  static Result<OnnxModel> FromBytes(std::span<const std::byte> bytes);

  /// For omlite's own use: a model that was put together in memory.
  explicit OnnxModel(std::shared_ptr<const importer::SourceModel> source) : source_(std::move(source)) {}

  OnnxDescription Describe() const;
  /// By each output's name: "node:K" if it is output K of a node of the main graph, or else empty text.
  std::map<std::string, std::string> ProducersOf(std::span<const GraphOutput> outputs) const;

  /// The error lists every node that cannot be converted. Whether it fails or not, `verdicts` gets an entry
  /// for each node of the main graph, and for each node inside a subgraph or function that fails. If nodes
  /// fail and both are given, `imported_part` gets a graph of the nodes that did not.
  Result<Graph> Import(const ImportOptions& options = {}, std::vector<NodeVerdict>* verdicts = nullptr,
                       Graph* imported_part = nullptr) const;

 private:
  std::shared_ptr<const importer::SourceModel> source_;
};

Result<Graph> ImportOnnxFile(const std::string& path, const ImportOptions& options = {});
Result<Graph> ImportOnnxBytes(std::span<const std::byte> bytes, const ImportOptions& options = {});

}  // namespace omlite
