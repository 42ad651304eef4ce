#pragma once

// Folders in ONNX's test layout: model.onnx beside test_data_set_0/.

#include <array>
#include <filesystem>
#include <string_view>
#include <vector>

#include "omlite/compiler/compile.h"

namespace omlite::test {

inline constexpr const char* kOnnxTestData = "/usr/share/libonnx-testdata/data/";
inline constexpr std::array kOnnxTestSets = {"node", "simple", "pytorch-converted", "pytorch-operator"};

/// In the order of their names.
std::vector<std::filesystem::path> CasesIn(const std::filesystem::path& root);

/// `kind` is "input" or "output".
ops::Tensors ReadNumbered(const std::filesystem::path& folder, std::string_view kind);

/// Debian's test data predate NumPy's bf16, and hold it as u16.
Tensor AsType(const Tensor& stored, DataType type);

/// Converts with the shapes of `inputs`. While the converter asks for an input's value, that input is pinned
/// and leaves the list.
Result<CompiledModel> ConvertCase(const std::filesystem::path& file, ops::Tensors& inputs,
                                  CompileOptions options = {});

/// The models of models/sized.onnxtxt, in ONNX's text form.
std::vector<std::string> SizedModels();

}  // namespace omlite::test
