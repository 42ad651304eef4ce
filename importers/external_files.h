#pragma once

#include <set>
#include <string>

namespace omlite {

/// The paths of the external files that an ONNX file names, whether or not the model is valid and they exist.
/// Of a damaged file, those that come before the damage.
std::set<std::string> ListExternalFiles(const std::string& model_path);

}  // namespace omlite
