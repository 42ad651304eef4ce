#include "omlite/backend/profiles/profile.h"

#include "omlite/base/sizes.h"

namespace omlite {

int64_t Profile::Buffer::Occupied(int64_t rows, int64_t cols, DataType type, isa::TileLayout layout) const {
  if (layout == isa::TileLayout::kPanels) {
    return RoundUp(cols, isa::kPanelWidth) * RoundUp(rows * SizeOf(type), fractal_bytes);
  }
  return RoundUp(rows, fractal_rows) * RoundUp(cols * SizeOf(type), fractal_bytes);
}

}  // namespace omlite
