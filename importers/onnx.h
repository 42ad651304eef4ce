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
  Shape shape;  ///< A size of -1 leaves that axis open.
};

/// The sizes that an open dimension may have, ends included.
struct DimensionRange {
  /// The model's name for it, or "INPUT:AXIS" for one axis of one input, which the model may have fixed.
  std::string name;
  int64_t low = 1;
  int64_t high = 1;
  /// Treats it as a default range: where the model allows less, it is narrowed instead of refused.
  bool is_guess = false;
};

/// What became of a dimension that the model or the options left open. It may have ended with one size.
struct OpenDimension {
  struct Axis {
    std::string input;
    size_t axis = 0;
  };

  DimensionRange range;
  /// Whether other options could move that end. Otherwise the model allows no more.
  bool low_is_chosen = true;
  bool high_is_chosen = true;
  std::vector<Axis> axes;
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
  /// The graph operator that does one node's work. It should refuse attributes that it does not know. Open
  /// sizes are at their bounds in `inputs`.
  Result<ops::Op> (*make)(std::span<const OnnxAttribute> attributes, const ops::Types& inputs) = nullptr;
};

/// After each run, `output` becomes `input` for the next one. The pair is then neither an input nor an output
/// of the model. It starts as zeros, or empty if it grows. A `*` in both names stands for any text that they
/// share.
struct StatePair {
  std::string output;
  std::string input;
};

struct ImportOptions {
  /// These replace the model's shapes. Needed only for an input whose rank the model leaves open.
  std::vector<InputShape> input_shapes;
  /// An open dimension with no entry is 1 if it looks like a batch, and otherwise goes up to `default_bound`.
  std::vector<DimensionRange> dims;
  std::vector<InputValue> input_values;
  /// Replaces the model's outputs. Each is a tensor's name, a node's name, or "node:K" for its output K.
  std::vector<std::string> out_nodes;
  /// The greatest size of an open dimension, and of a size from data, where nothing else bounds it. A run
  /// that passes it fails. By default it is 1024, and for a size from data up to 8 times the length of a
  /// sequence among the inputs.
  std::optional<int64_t> default_bound;
  std::vector<CustomOperator> custom_operators;
  /// Outputs that keep only the last place on their second axis from the end, as generating from logits
  /// needs.
  std::vector<std::string> last_position;
  std::vector<StatePair> states;  ///< Compile() replaces these by those of its own options.
};

/// Text that travels with a model, such as its labels or sample rate. Any bytes may be in it.
using Metadata = std::map<std::string, std::string>;

/// What an import has to say besides the graph.
struct ImportRemarks {
  Metadata metadata;               ///< The model's own, and the labels of its outputs.
  std::vector<std::string> notes;  ///< Where the graph differs from the model, for the user. Escaped.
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
    std::string onnx_type;                        ///< As ONNX's specification writes it: "tensor(float)".
  };
  struct Opset {
    std::string domain;  ///< Empty for the default domain.
    int64_t version = 0;
  };
  struct OperatorCount {
    std::string type;
    int64_t count = 0;
  };

  /// What the author wrote. No conversion depends on it.
  struct About {
    std::string producer_name;
    std::string domain;
    int64_t version = 0;
    std::string description;
    std::string graph_name;
    std::string graph_description;
    Metadata metadata;
  };

  int64_t ir_version = 0;
  std::string producer;
  std::vector<Opset> opsets;
  std::vector<Port> inputs;  ///< Without those that an initializer fills.
  std::vector<Port> outputs;
  std::vector<OperatorCount> operators;  ///< Commonest first; subgraphs and functions included.
  int64_t weight_bytes = 0;
  std::vector<Port> optional_inputs;  ///< Those that an initializer fills.
  About about;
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
  /// fail and both are given, `imported_part` gets a graph of the nodes that did not. `dimensions` gets the
  /// inputs' open dimensions, in the order of their first axes.
  Result<Graph> Import(const ImportOptions& options = {}, std::vector<NodeVerdict>* verdicts = nullptr,
                       Graph* imported_part = nullptr, std::vector<OpenDimension>* dimensions = nullptr,
                       ImportRemarks* remarks = nullptr) const;

 private:
  std::shared_ptr<const importer::SourceModel> source_;
};

Result<Graph> ImportOnnxFile(const std::string& path, const ImportOptions& options = {});
Result<Graph> ImportOnnxBytes(std::span<const std::byte> bytes, const ImportOptions& options = {});

}  // namespace omlite
