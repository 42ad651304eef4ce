// TopK, which is also ArgMax and sorting. It works on integer keys, of which the greater is the better.

#include "omlite/backend/aicpu/checks.h"
#include "omlite/backend/aicpu/elements.h"
#include "omlite/backend/aicpu/kernels.h"
#include "omlite/backend/aicpu/lanes.h"
#include "omlite/backend/aicpu/sort.h"
#include "omlite/backend/aicpu/threads.h"

namespace omlite::aicpu {
namespace {

constexpr int64_t kKeyRun = 1024;
/// The most words that are selected from or sorted on the stack.
constexpr int64_t kStackWords = 2048;
constexpr int64_t kMostCandidates = kStackWords / 2;

/// `flip` has all bits set to reverse the order.
template <typename T, typename Key>
void MakeKeys(const T* values, int64_t count, Key flip, Key* keys) {
  ForEachLane<8>(count, [=](int64_t i) {
    if constexpr (std::is_integral_v<T>) {
      keys[i] = static_cast<Key>(values[i]) ^ flip;
    } else {
      keys[i] = OrderKey(values[i]) ^ flip;
    }
  });
}

/// A tensor read as keys: i32 for f32 and for the types that i32 or f32 holds, and i64 for the rest.
template <typename Key>
class KeyReader {
 public:
  KeyReader(const TensorView& x, bool largest) : x_(x), flip_(largest ? 0 : -1) {}

  /// At most kKeyRun keys, which last until the next call.
  const Key* Read(const Stretch& stretch) {
    if (x_.dtype == DataTypeOf<Float>()) {
      ReadOwn<Float>(stretch);
    } else if (x_.dtype == DataTypeOf<Key>()) {
      ReadOwn<Key>(stretch);
    } else {
      ReadConverted(stretch);
    }
    return keys_.data();
  }

  /// Calls `body(position of the first, keys, count)` for each run of a line.
  template <typename Body>
  void ForEachRunOf(const Stretch& line, Body body) {
    for (int64_t first = 0; first < line.count; first += kKeyRun) {
      const int64_t count = std::min(kKeyRun, line.count - first);
      body(first, Read({line.offset + (first * line.stride), count, line.stride}), count);
    }
  }

 private:
  using Float = std::conditional_t<sizeof(Key) == 4, float, double>;

  template <typename T>
  void ReadOwn(const Stretch& stretch) {
    const T* values = ElementsOf<T>(x_) + stretch.offset;
    std::array<T, kKeyRun> dense;
    if (stretch.stride != 1) {
      for (int64_t i = 0; i < stretch.count; ++i) dense[i] = values[i * stretch.stride];
      values = dense.data();
    }
    Vectorized<MakeKeys<T, Key>>(values, stretch.count, flip_, keys_.data());
  }

  void ReadConverted(const Stretch& stretch) {
    if (IsFloat(x_.dtype)) {
      std::array<double, kKeyRun> values;
      Load(x_, stretch, values.data());
      for (int64_t i = 0; i < stretch.count; ++i) keys_[i] = OrderKey(static_cast<Float>(values[i])) ^ flip_;
      return;
    }
    std::array<int64_t, kKeyRun> values;
    Load(x_, stretch, values.data());
    const Key sign = x_.dtype == DataType::kU64 ? std::numeric_limits<Key>::min() : 0;
    Vectorized<MakeKeys<int64_t, Key>>(values.data(), stretch.count, flip_ ^ sign, keys_.data());
  }

  const TensorView& x_;
  Key flip_;
  alignas(64) std::array<Key, kKeyRun> keys_;
};

template <typename Key>
void KeepBetter(const Key* keys, int64_t count, Key position, Key* best, Key* positions) {
  ForEachLane<8>(count, [=](int64_t i) {
    const Key better = -static_cast<Key>(keys[i] > best[i]);
    positions[i] = std::max<Key>(positions[i], position & better);
    best[i] = std::max(best[i], keys[i]);
  });
}

/// The best position of each of `lines`, which are given by their first elements and worked on side by side.
template <typename Key>
void FindBestOfEach(KeyReader<Key>& reader, const Stretch& lines, int64_t size, int64_t step, int64_t* y) {
  alignas(64) std::array<Key, kKeyRun> best;
  alignas(64) std::array<Key, kKeyRun> positions;
  for (int64_t first = 0; first < lines.count; first += kKeyRun) {
    const int64_t count = std::min(kKeyRun, lines.count - first);
    std::fill_n(best.begin(), count, std::numeric_limits<Key>::min());
    std::fill_n(positions.begin(), count, 0);
    for (Key position = 0; position < size; ++position) {
      const Key* keys =
          reader.Read({lines.offset + (first * lines.stride) + (position * step), count, lines.stride});
      Vectorized<KeepBetter<Key>>(keys, count, position, best.data(), positions.data());
    }
    std::copy_n(positions.begin(), count, y + first);
  }
}

template <typename Key>
Key GreatestKey(const Key* keys, int64_t count) {
  Key greatest = keys[0];
  const auto take = [&](int64_t i) { greatest = keys[i] > greatest ? keys[i] : greatest; };
  const int64_t whole = count & ~int64_t{7};  // GCC vectorizes a loop that provably has no remainder.
  for (int64_t i = 0; i < whole; ++i) take(i);
  for (int64_t i = whole; i < count; ++i) take(i);
  return greatest;
}

/// A bit for each of up to 32 keys, set if it is at least `least`.
template <typename Key>
uint32_t MarkKeys(const Key* keys, int64_t count, Key least) {
  static constexpr auto kBitOf = [] {
    std::array<uint32_t, 32> bits{};
    for (size_t i = 0; i < bits.size(); ++i) bits[i] = uint32_t{1} << i;
    return bits;
  }();
  uint32_t marks = 0;
  ForEachLane<32>(count, [&](int64_t i) { marks |= kBitOf[i] & -static_cast<uint32_t>(keys[i] >= least); });
  return marks;
}

/// Calls `visit(i)` in order for each key that is at least `least`, which `visit` may raise. It may then
/// still see a few keys that are too low.
template <typename Key, typename Visit>
void ForEachAtLeast(const Key* keys, int64_t count, const Key& least, Visit visit) {
  for (int64_t first = 0; first < count; first += 32) {
    uint32_t marks = Vectorized<MarkKeys<Key>>(keys + first, std::min<int64_t>(32, count - first), least);
    for (; marks != 0; marks &= marks - 1) visit(first + std::countr_zero(marks));
  }
}

/// Chooses from one line of the input in linear time, and sorts only what it chose.
template <typename Key>
class LineRanker {
 public:
  LineRanker(KeyReader<Key>& reader, const Stretch& line)
      : reader_(reader),
        line_(line),
        position_bits_(static_cast<int>(std::bit_width(static_cast<uint64_t>(line.count)))),
        position_mask_((uint64_t{1} << position_bits_) - 1) {}

  int64_t Best() {
    Key best = std::numeric_limits<Key>::min();
    int64_t position = 0;
    reader_.ForEachRunOf(line_, [&](int64_t first, const Key* keys, int64_t count) {
      const Key greatest = Vectorized<GreatestKey<Key>>(keys, count);
      if (greatest <= best) return;
      best = greatest;
      uint32_t marks = 0;
      for (int64_t at = 0; marks == 0; at += 32) {
        marks = Vectorized<MarkKeys<Key>>(keys + at, std::min<int64_t>(32, count - at), best);
        position = first + at + std::countr_zero(marks);
      }
    });
    return position;
  }

  /// Fills `slots` with the best positions, best first.
  void Choose(Words slots) {
    const int64_t k = slots.count;
    if (k <= kMostCandidates && kKeyBits + position_bits_ <= 64) {
      // The words have room for the positions, so the candidates are the answer.
      SortPlaces(Candidates(k, position_mask_), 0, k);
      for (int64_t i = 0; i < k; ++i) slots[i] = stack_[i] & position_mask_;
      return;
    }
    Cut cut{std::numeric_limits<Key>::min(), k};
    if (k < line_.count) cut = k <= kMostCandidates ? CutByCandidates(k) : CutByDigits(k);
    const Words chosen = k <= kStackWords ? Words{stack_.data(), k} : slots;
    int64_t filled = 0;
    reader_.ForEachRunOf(line_, [&](int64_t first, const Key* keys, int64_t count) {
      ForEachAtLeast(keys, count, cut.key, [&](int64_t i) {
        if (filled == k || (keys[i] == cut.key && cut.ties-- <= 0)) return;
        chosen[filled++] = (DescendingWord(keys[i]) & ~position_mask_) | static_cast<uint64_t>(first + i);
      });
    });
    Sort(chosen.Part(0, filled), 0);
    for (int64_t i = 0; i < filled; ++i) slots[i] = chosen[i] & position_mask_;
  }

 private:
  static constexpr int kKeyBits = 8 * sizeof(Key);

  /// The key of the worst element that is chosen, and how many with that key are.
  struct Cut {
    Key key;
    int64_t ties;
  };

  static Key KeyOf(uint64_t word) {
    return static_cast<Key>(word >> (64 - kKeyBits)) ^ std::numeric_limits<Key>::max();
  }

  /// At least k words, the best among them, with the bits of their positions that `mask` has. It collects the
  /// keys that beat the k-th best so far, and thins them out whenever there are many.
  Words Candidates(int64_t k, uint64_t mask) {
    const int64_t most = std::min((2 * k) + 8, kStackWords);
    Key least = std::numeric_limits<Key>::min();
    int64_t held = 0;
    reader_.ForEachRunOf(line_, [&](int64_t first, const Key* keys, int64_t count) {
      ForEachAtLeast(keys, count, least, [&](int64_t i) {
        stack_[held] = DescendingWord(keys[i]) | (static_cast<uint64_t>(first + i) & mask);
        held += keys[i] >= least ? 1 : 0;
        if (held < most) return;
        SortPlaces({stack_.data(), held}, k - 1, k);
        held = k;
        const Key worst = KeyOf(stack_[k - 1]);
        least = worst == std::numeric_limits<Key>::max() ? worst : worst + 1;
      });
    });
    return {stack_.data(), held};
  }

  Cut CutByCandidates(int64_t k) {
    SortPlaces(Candidates(k, 0), k - 1, k);
    return {KeyOf(stack_[k - 1]), std::count(stack_.begin(), stack_.begin() + k, stack_[k - 1])};
  }

  /// Finds the k-th best key a digit at a time, by counting.
  Cut CutByDigits(int64_t k) {
    constexpr int kDigitBits = std::countr_zero(uint64_t{kStackWords});
    uint64_t found = 0;
    auto wanted = static_cast<uint64_t>(k);
    for (int known = 0; known < kKeyBits; known += kDigitBits) {
      const uint64_t known_mask = ~(UINT64_MAX >> known);
      stack_.fill(0);
      reader_.ForEachRunOf(line_, [&](int64_t /*first*/, const Key* keys, int64_t count) {
        for (int64_t i = 0; i < count; ++i) {
          const uint64_t word = DescendingWord(keys[i]);
          stack_[word << known >> (64 - kDigitBits)] += (word & known_mask) == found ? 1 : 0;
        }
      });
      uint64_t digit = 0;
      while (digit + 1 < kStackWords && stack_[digit] < wanted) wanted -= stack_[digit++];
      found |= digit << (64 - kDigitBits) >> known;
    }
    return {KeyOf(found), static_cast<int64_t>(wanted)};
  }

  /// Each word has a position, and above it what fits of its key after the `skipped` highest bits. Words that
  /// tie there are sorted again by the next bits.
  void Sort(Words words, int skipped) {
    SortPlaces(words, 0, words.count);
    skipped += 64 - position_bits_;
    if (skipped >= kKeyBits) return;
    for (int64_t first = 0, end = 1; first < words.count; first = end++) {
      while (end < words.count && (words[end] ^ words[first]) <= position_mask_) ++end;
      if (end - first == 1) continue;
      for (int64_t i = first; i < end; ++i) {
        const auto position = static_cast<int64_t>(words[i] & position_mask_);
        const Key key = *reader_.Read({line_.offset + (position * line_.stride), 1});
        words[i] = ((DescendingWord(key) << skipped) & ~position_mask_) | static_cast<uint64_t>(position);
      }
      Sort(words.Part(first, end), skipped);
    }
  }

  KeyReader<Key>& reader_;
  Stretch line_;
  int position_bits_;
  uint64_t position_mask_;
  std::array<uint64_t, kStackWords> stack_;
};

template <typename Key>
Status RankLines(const Call& call) {
  constexpr int64_t kShortLine = 32;
  constexpr int64_t kManyLines = 8;
  constexpr int64_t kChosenCycles = 40;
  const AroundAxis from(call.inputs[0].shape, call.ints[0]);
  const AroundAxis to(call.outputs[0].shape, call.ints[0]);
  auto* y = ElementsOf<int64_t>(call.outputs[0]);
  const int64_t cycles = from.size + (kChosenCycles * (to.size - 1));
  return Share(call, from.outer * from.inner, cycles, [&](int64_t line, int64_t end) {
    KeyReader<Key> reader(call.inputs[0], call.ints[1] != 0);
    if (to.size == 1 && from.inner == 1 && from.size < kShortLine && from.outer >= kManyLines) {
      return ForEachRun(end - line, [&](int64_t first, int64_t count) {
        FindBestOfEach(reader, {(line + first) * from.size, count, from.size}, from.size, 1,
                       y + line + first);
      });
    }
    const bool side_by_side = to.size == 1 && from.inner >= kManyLines && from.size <= INT32_MAX;
    for (int64_t count = 1; line < end; line += count) {
      const int64_t inner = line % from.inner;
      const int64_t offset = from.Offset(line / from.inner, 0, inner);
      int64_t* slots = y + to.Offset(line / from.inner, 0, inner);
      if (side_by_side) {
        count = std::min(from.inner - inner, end - line);
        FindBestOfEach(reader, {offset, count}, from.size, from.inner, slots);
      } else if (LineRanker<Key> ranker(reader, {offset, from.size, from.inner}); to.size == 1) {
        *slots = ranker.Best();
      } else {
        ranker.Choose({reinterpret_cast<uint64_t*>(slots), to.size, to.inner});
      }
    }
  });
}

Status CheckTopK(const Call& call) {
  OMLITE_REQUIRE(HasCounts(call, 1, 1, 2), "TopK takes 1 input, 1 output, an axis and an order");
  const Sizes x = call.inputs[0].shape;
  const TensorView& y = call.outputs[0];
  const int64_t axis = call.ints[0];
  OMLITE_REQUIRE(y.dtype == DataType::kI64 && SameExceptAxis(x, y.shape, axis) && y.shape[axis] <= x[axis],
                 "TopK gives i64 positions, no more of them than the axis has");
  return Ok();
}

Status RunTopK(const Call& call) {
  if (call.outputs[0].count() == 0) return Ok();
  const DataType type = call.inputs[0].dtype;
  return SizeOf(type) == 8 || type == DataType::kU32 ? RankLines<int64_t>(call) : RankLines<int32_t>(call);
}

}  // namespace

const Kernel kTopKKernel{KernelId::kTopK, "TopK", CheckTopK, RunTopK};

}  // namespace omlite::aicpu
