#include "omlite/backend/profiles/profile.h"

#include "omlite/base/sizes.h"

namespace omlite {

int64_t Profile::Buffer::Occupied(int64_t rows, int64_t cols, DataType type, isa::TileLayout layout) const {
  const bool turned = layout == isa::TileLayout::kPanels;
  const int64_t lines = turned ? RoundUp(cols, isa::kPanelWidth) : RoundUp(rows, fractal_rows);
  return CheckedMul(lines, RoundUp((turned ? rows : cols) * SizeOf(type), fractal_bytes)).value_or(kMaxBytes);
}

}  // namespace omlite
