#pragma once

#include "omlite/compiler/compile.h"
#include "omlite/tools/cli/json.h"

namespace omlite::tools {

void PrintSummary(const CompileSummary& summary);

/// Every node that does not convert or falls back, then the counts.
void PrintPortingReport(const PortingReport& report);
Json PortingReportJson(const PortingReport& report);

}  // namespace omlite::tools
