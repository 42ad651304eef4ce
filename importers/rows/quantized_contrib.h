#pragma once

#include <string_view>

#include "omlite/importers/operator_table.h"

namespace omlite::importer {

/// As FindRow, for the few operators outside ONNX's default domain.
const Row* FindContribRow(std::string_view domain, std::string_view type);

}  // namespace omlite::importer
