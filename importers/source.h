#pragma once

// An ONNX model as plain structs, so that only the files that parse it need Protobuf's headers.

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "omlite/importers/file_bytes.h"
#include "omlite/importers/onnx.h"

namespace omlite::importer {

inline constexpr int64_t kNewestOpset = 29;

using Names = std::vector<std::string>;
using Port = OnnxDescription::Port;
/// Versions by domain. The default domain is the empty string.
using Opsets = std::map<std::string, int64_t>;

/// Inside a function: an attribute whose value is the caller's attribute `target`.
struct AttributeReference {
  std::string name;
  std::string target;
};

struct SourceNode {
  std::string name;  ///< Made up if the file has none.
  std::string domain;
  std::string type;
  std::string overload;
  Names inputs;  ///< An empty name is an omitted input, or output.
  Names outputs;
  Names captures;  ///< What its subgraphs read from outside themselves.
  std::vector<OnnxAttribute> attributes;
  std::vector<AttributeReference> references;
  std::string defect;  ///< Why an attribute could not be read, if one could not.

  std::string qualified_type() const { return domain.empty() ? type : domain + "." + type; }
  std::vector<const SourceGraph*> subgraphs() const;
};

struct Initializer {
  std::string name;
  Tensor tensor;
  std::string defect;  ///< Why there is no tensor, if there is none.
  Names text;          ///< Its elements, if they are strings.
};

struct SourceGraph {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Initializer> initializers;
  std::vector<SourceNode> nodes;  ///< Each after those that it reads.
  Names captures;                 ///< What it reads without defining it.
};

struct SourceFunction {
  SourceGraph body;
  Opsets opsets;
  Names attribute_names;
  std::vector<OnnxAttribute> defaults;
};

struct SourceModel {
  int64_t ir_version = 0;
  std::string producer;
  OnnxDescription::About about;
  Opsets opsets;
  SourceGraph graph;
  /// By domain, name and overload.
  std::map<std::tuple<std::string, std::string, std::string>, SourceFunction> functions;
  int64_t stored_bytes = 0;  ///< The size of its file and of its external files.

  /// The function that `node` calls, or null.
  const SourceFunction* FindFunction(const SourceNode& node) const;
};

/// Puts the nodes in order and fills in the captures; subgraphs must have had that done. Refuses a cycle
/// and a name that is defined twice.
void Link(SourceGraph& graph);

/// Parses a ModelProto, or refuses with what the bytes are instead. External weights lie beside `path`.
SourceModel ReadSourceModel(std::span<const std::byte> bytes, const std::optional<std::string>& path);

/// "string", "complex64"... for an ONNX element type that omlite lacks.
std::string ForeignTypeName(int64_t number);

}  // namespace omlite::importer
