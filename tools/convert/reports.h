#pragma once

#include "omlite/base/json.h"
#include "omlite/compiler/compile.h"

namespace omlite::tools {

void PrintSummary(const CompileSummary& summary, const CompileOptions& options);
/// The nodes that a chip's default precision kept in f32, as a --keep_dtype file. Fails for other modes.
Status WriteKeptNodes(const CompileSummary& summary, const std::string& path);

/// Every node that does not convert or falls back, then the counts.
void PrintPortingReport(const PortingReport& report);
Json PortingReportJson(const PortingReport& report);

}  // namespace omlite::tools
