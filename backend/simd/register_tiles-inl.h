// The Cube's inner loops: a pass is cut into strips of columns, and those into tiles whose sums stay in
// registers. The order of a sum does not depend on that cut. Included once for each target.

#if defined(OMLITE_SIMD_REGISTER_TILES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OMLITE_SIMD_REGISTER_TILES_INL_H
#undef OMLITE_SIMD_REGISTER_TILES_INL_H
#else
#define OMLITE_SIMD_REGISTER_TILES_INL_H
#endif

#include "omlite/backend/simd/arithmetic-inl.h"
#include "omlite/backend/simd/pass.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {

inline constexpr int kPanelVectors = isa::kPanelWidth / kLanes;
/// The widest strip, and that for a single row, which needs more sums to hide the multiplier's latency.
inline constexpr int kStripVectors = kLanes == 8 ? 2 : 4;
inline constexpr int kRowVectors = 8;
/// Rows of the widest tile: 12 sums on AVX2, and 24 where there are 32 registers.
inline constexpr int kTileRows = kLanes == 1 ? 2 : 6;
/// On NEON, one load of a feeds four steps.
inline constexpr bool kByLane = HWY_TARGET == OMLITE_NEON;
inline constexpr int kGroupSteps = kByLane ? 4 : 2;

/// Narrower tiles are taller, where there are registers for that.
template <class Kind>
constexpr int MostTileRows(int vectors) {
  return vectors == kStripVectors || kLanes == 1 || kByLane || std::is_base_of_v<Pairs, Kind> ? kTileRows : 8;
}

/// The cache lines that a tile can ask for in a group of steps, beside its own loads.
constexpr int FetchesInGroup(int vectors) { return kByLane || vectors * kLanes > 32 ? kGroupSteps : 1; }

/// Columns that one register tile takes, and how far the fetching of later memory has got. The tiles take the
/// runs of that memory in turn.
struct Strip {
  const std::byte* b;
  int64_t col;
  int64_t last_lanes;
  uintptr_t ahead, ahead_step, ahead_stride;
  int64_t turn, turns;
};

template <class Kind, int kStep>
HWY_INLINE Vector LoadColumns(const std::byte* b, int64_t panel_bytes, int v) {
  return Kind::template Load<kStep>(b + (v / kPanelVectors * panel_bytes) +
                                    (v % kPanelVectors * kLanes * Kind::kColumnBytes));
}

template <class Kind, int kStep, int kRows, int kVectors>
HWY_INLINE void Step(Vector (&sums)[kRows][kVectors], const float* const (&a)[kRows], int64_t k,
                     const std::byte* b, int64_t panel_bytes) {
  Vector weights[kVectors];
  OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) weights[v] = LoadColumns<Kind, kStep>(b, panel_bytes, v);
  OMLITE_UNROLL for (int r = 0; r < kRows; ++r) {
    const Vector value = hn::Set(Wide(), a[r][k + kStep]);
    OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] =
        Kind::template MulAdd<0>(value, weights[v], sums[r][v]);
  }
}

template <class Kind, int kStep = 0, int kRows, int kVectors>
HWY_INLINE void StepsByLane(Vector (&sums)[kRows][kVectors], const Vector (&a)[kRows], const std::byte* b,
                            int64_t panel_bytes) {
  OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) {
    const Vector weights = LoadColumns<Kind, kStep>(b, panel_bytes, v);
    OMLITE_UNROLL for (int r = 0; r < kRows; ++r) sums[r][v] =
        Kind::template MulAdd<kStep>(a[r], weights, sums[r][v]);
  }
  if constexpr (kStep + 1 < kGroupSteps) StepsByLane<Kind, kStep + 1>(sums, a, b, panel_bytes);
}

template <class Kind, int kRows, int kVectors>
HWY_INLINE void AddRun(Vector (&sums)[kRows][kVectors], const Pass& pass, const float* const* starts,
                       const std::byte*& b, uintptr_t& ahead, uintptr_t ahead_step) {
  const float* a[kRows];
  OMLITE_UNROLL for (int r = 0; r < kRows; ++r) a[r] = starts[r];
  constexpr int kFetches = FetchesInGroup(kVectors);
  const int64_t panel_bytes = pass.panel_bytes;
  const int64_t end = pass.skipped + pass.run_length;
  int64_t k = pass.skipped;
  for (; k <= end - kGroupSteps; k += kGroupSteps, b += kGroupSteps * Kind::kStepBytes) {
    OMLITE_UNROLL for (int fetch = 0; fetch < kFetches; ++fetch, ahead += ahead_step)
        __builtin_prefetch(reinterpret_cast<const void*>(ahead), 0, 2);  // NOLINT(performance-no-int-to-ptr)
    if constexpr (kByLane) {
      Vector four[kRows];
      OMLITE_UNROLL for (int r = 0; r < kRows; ++r) four[r] = Whole::Load(a[r] + k);
      StepsByLane<Kind>(sums, four, b, panel_bytes);
    } else {
      Step<Kind, 0>(sums, a, k, b, panel_bytes);
      Step<Kind, 1>(sums, a, k, b, panel_bytes);
    }
  }
  if (kByLane && k <= end - 2) {
    Step<Kind, 0>(sums, a, k, b, panel_bytes);
    Step<Kind, 1>(sums, a, k, b, panel_bytes);
    k += 2;
    b += 2 * Kind::kStepBytes;
  }
  if (!std::is_same_v<Kind, SplitQuads> && k < end) {
    Step<Kind, 0>(sums, a, k, b, panel_bytes);
    b += Kind::kStepBytes;
  }
}

template <int kVectors, class Lanes>
HWY_INLINE Vector LoadOfRow(const float* row, int v, const Lanes& last) {
  return v + 1 < kVectors ? Whole::Load(row + (v * kLanes)) : last.Load(row + (v * kLanes));
}

template <class Kind, int kRows, int kVectors, class Lanes>
HWY_INLINE void FinishTile(Vector (&sums)[kRows][kVectors], const Pass& pass, int64_t row, int64_t col,
                           const Lanes& last) {
  if (pass.addend != nullptr) {
    const float* addend = pass.addend + (row * pass.addend_stride) + col;
    OMLITE_UNROLL for (int r = 0; r < kRows; ++r) {
      OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] =
          Kind::Add(sums[r][v], LoadOfRow<kVectors>(addend + (r * pass.addend_stride), v, last));
    }
  }
  if (Kind::kClamps && pass.clamps) {
    OMLITE_UNROLL for (int r = 0; r < kRows; ++r) {
      OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] =
          Clamp(Wide(), sums[r][v], pass.low, pass.high);
    }
  }
  const int64_t c_stride = pass.c_stride;
  float* c = pass.c + (row * c_stride) + col;
  OMLITE_UNROLL for (int r = 0; r < kRows; ++r) {
    OMLITE_UNROLL for (int v = 0; v + 1 < kVectors; ++v)
        Whole::Store(sums[r][v], c + (r * c_stride) + (v * kLanes));
    last.Store(sums[r][kVectors - 1], c + (r * c_stride) + ((kVectors - 1) * kLanes));
  }
}

/// FinishTile for sums in memory. Without a quick masked store, a ragged end would slow and swell every tile.
template <class Kind>
HWY_NOINLINE void FinishRaggedTile(const float* sums, int rows, int vectors, const Pass& pass, int64_t row,
                                   const Strip& strip) {
  for (int v = 0; v < vectors; ++v) {
    const Partial lanes(v + 1 < vectors ? kLanes : strip.last_lanes);
    for (int r = 0; r < rows; ++r) {
      Vector one[1][1] = {{Whole::Load(sums + (((r * vectors) + v) * kLanes))}};
      FinishTile<Kind>(one, pass, row + r, strip.col + (v * kLanes), lanes);
    }
  }
}

/// Rows [row, end) of a strip, kRows at a time.
template <class Kind, int kRows, int kVectors>
HWY_NOINLINE void MultiplyTiles(const Pass& pass, Strip& strip, int64_t row, int64_t end) {
  for (; row < end; row += kRows) {
    const Partial last(strip.last_lanes);
    Vector sums[kRows][kVectors];
    OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) {
      const Vector bias =
          pass.bias != nullptr ? LoadOfRow<kVectors>(pass.bias + strip.col, v, last) : hn::Zero(Wide());
      OMLITE_UNROLL for (int r = 0; r < kRows; ++r) sums[r][v] = bias;
    }
    if (pass.addend != nullptr) {
      const float* addend = pass.addend + (row * pass.addend_stride) + strip.col;
      for (int r = 0; r < kRows; ++r) {
        OMLITE_UNROLL for (int v = 0; v < kVectors; v += kPanelVectors)
            __builtin_prefetch(addend + (r * pass.addend_stride) + (v * kLanes));
      }
    }
    const std::byte* b = strip.b;
    uintptr_t ahead = strip.ahead;
    for (int64_t run = 0; run < pass.runs; ++run)
      AddRun<Kind>(sums, pass, pass.starts + (run * pass.table_rows) + row, b, ahead, strip.ahead_step);
    const bool wraps = ++strip.turn == strip.turns;
    strip.ahead = wraps ? ahead - ((strip.turns - 1) * strip.ahead_stride) : strip.ahead + strip.ahead_stride;
    strip.turn = wraps ? 0 : strip.turn;
    if constexpr (HWY_TARGET == HWY_AVX3) {
      FinishTile<Kind>(sums, pass, row, strip.col, last);
    } else if (kLanes == 1 || strip.last_lanes == kLanes) {
      FinishTile<Kind>(sums, pass, row, strip.col, Whole());
    } else {
      float held[kRows * kVectors * kLanes];
      OMLITE_UNROLL for (int r = 0; r < kRows; ++r) {
        OMLITE_UNROLL for (int v = 0; v < kVectors; ++v)
            Whole::Store(sums[r][v], held + (((r * kVectors) + v) * kLanes));
      }
      FinishRaggedTile<Kind>(held, kRows, kVectors, pass, row, strip);
    }
  }
}

template <class Kind, int kVectors, int kRows = MostTileRows<Kind>(kVectors)>
HWY_INLINE void MultiplyTilesOf(int64_t tile_rows, const Pass& pass, Strip& strip, int64_t row, int64_t end) {
  if constexpr (kRows > 1) {
    if (tile_rows < kRows)
      return MultiplyTilesOf<Kind, kVectors, kRows - 1>(tile_rows, pass, strip, row, end);
  }
  MultiplyTiles<Kind, kRows, kVectors>(pass, strip, row, end);
}

/// Cuts the rows into tiles of nearly equal height, since one of few rows runs far below peak. Divisions are
/// of 32 bits, which some CPUs do three times as fast.
template <class Kind, int kVectors = kStripVectors>
HWY_INLINE void MultiplyStrip(int64_t vectors, const Pass& pass, Strip& strip, const Upcoming& upcoming) {
  if constexpr (kVectors > 1) {
    if (vectors < kVectors) return MultiplyStrip<Kind, kVectors - 1>(vectors, pass, strip, upcoming);
  }
  constexpr uint32_t kMostRows = MostTileRows<Kind>(kVectors);
  const auto rows = static_cast<uint32_t>(pass.rows);
  const uint32_t tiles = (rows + kMostRows - 1) / kMostRows;
  const uint32_t short_rows = rows / tiles;
  const uint32_t tall_end = rows % tiles * (short_rows + 1);
  const auto groups = static_cast<uint32_t>(pass.runs * (pass.run_length / kGroupSteps));
  const uint32_t fetches = std::max(tiles / static_cast<uint32_t>(upcoming.runs), 1U) * std::max(groups, 1U) *
                           FetchesInGroup(kVectors);
  strip.ahead_step = std::min(64U, (static_cast<uint32_t>(upcoming.run_bytes) + fetches - 1) / fetches);
  if (tall_end > 0) MultiplyTilesOf<Kind, kVectors>(short_rows + 1, pass, strip, 0, tall_end);
  MultiplyTilesOf<Kind, kVectors>(short_rows, pass, strip, tall_end, rows);
}

/// Of `vectors` that are left. Each strip starts at a panel or lies within one.
inline int64_t VectorsInStrip(int64_t vectors, int64_t rows) {
  if (rows == 1 && vectors >= kRowVectors) return kRowVectors;
  // Where a vector is a panel, strips of three avoid a last one that is narrow.
  if (kPanelVectors == 1 && (vectors == 5 || vectors == 6 || vectors == 9)) return 3;
  return std::min<int64_t>(vectors, kStripVectors);
}

/// Each strip fetches the weights of the next, and the last fetches `afterwards`.
template <class Kind>
void MultiplyPass(const Pass& pass, int64_t cols, const Upcoming& afterwards) {
  const auto columns_at = [&](int64_t col) {
    return pass.b + (col / isa::kPanelWidth * pass.panel_bytes) +
           (col % isa::kPanelWidth * Kind::kColumnBytes);
  };
  int64_t left = CeilDiv(cols, kLanes);
  for (int64_t col = 0; left > 0;) {
    const int64_t vectors = VectorsInStrip(left, pass.rows);
    const int64_t end = col + (vectors * kLanes);
    left -= vectors;
    const Upcoming upcoming =
        left == 0 ? afterwards
                  : Upcoming{reinterpret_cast<uintptr_t>(columns_at(end)),
                             pass.runs * pass.run_length * Kind::kStepBytes,
                             CeilDiv(VectorsInStrip(left, pass.rows), kPanelVectors), pass.panel_bytes};
    Strip strip{.b = columns_at(col),
                .col = col,
                .last_lanes = std::min(kLanes, kLanes + cols - end),
                .ahead = upcoming.first,
                .ahead_stride = static_cast<uintptr_t>(upcoming.run_stride),
                .turns = upcoming.runs};
    if (vectors == kRowVectors) {
      MultiplyTiles<Kind, 1, kRowVectors>(pass, strip, 0, 1);
    } else {
      MultiplyStrip<Kind>(vectors, pass, strip, upcoming);
    }
    col = end;
  }
}

/// The first strip of the pass after this one, whose weights start `bytes` later. After the last pass, the
/// likeliest weights to come are the panels that follow these.
inline Upcoming NextPass(const Pass& pass, int64_t cols, int64_t bytes, bool is_last) {
  const int64_t panels = CeilDiv(cols, isa::kPanelWidth);
  return {reinterpret_cast<uintptr_t>(pass.b) + bytes + (is_last ? (panels - 1) * pass.panel_bytes : 0),
          bytes, std::min(panels, CeilDiv(kStripVectors, kPanelVectors)), pass.panel_bytes};
}

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
