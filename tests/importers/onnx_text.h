#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "omlite/tests/support/graphs.h"

namespace omlite::test {

/// The parts of a text file between blank lines, without the lines that start with #.
std::vector<std::string> Paragraphs(const std::string& path);

/// The file of a model written in ONNX's text form. Ends the test if the text does not parse.
std::vector<std::byte> OnnxFile(const std::string& text);

/// The same for a graph alone, at this opset. The domain "local" is there for functions after the graph.
std::vector<std::byte> OnnxFile(int opset, const std::string& graph);

/// The file at `path` with f16 in place of each f32 input. Empty unless the model is one node.
std::vector<std::byte> SingleNodeInHalves(const std::string& path);

/// Compiles and runs an ONNX file.
Result<ops::Tensors> RunOnnx(const std::vector<std::byte>& file, const ops::Tensors& inputs,
                             const ImportOptions& options = {});

/// A model that adds f32 x[2] to two floats that lie at `offset` of the external file `location`.
std::vector<std::byte> OnnxFileWithExternalWeight(const std::string& location, int offset);

}  // namespace omlite::test
