#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "omlite/base/result.h"

namespace omlite::om {

/// Owns a large block of memory that is aligned to kAlignment and does not move.
class Pages {
 public:
  Pages() = default;
  Pages(Pages&& other) noexcept { *this = std::move(other); }
  Pages& operator=(Pages&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    std::swap(mapped_, other.mapped_);
    return *this;
  }
  ~Pages();

  /// Zeros, never at a null address. From 2 MB up, in transparent huge pages where the system grants them.
  static Result<Pages> Allocate(size_t bytes);
  /// The same for a block of which only scattered parts may be used: just the small pages that are touched
  /// take memory, and the block may be larger than the machine's.
  static Result<Pages> Reserve(size_t bytes);
  static Result<Pages> CopyOf(std::span<const std::byte> bytes);

  std::span<std::byte> bytes() const { return bytes_; }
  /// Makes a stray write fault, if the block has pages of its own.
  void Seal() const;

 private:
  Pages(void* data, size_t size, bool mapped)
      : bytes_(static_cast<std::byte*>(data), size), mapped_(mapped) {}

  std::span<std::byte> bytes_;
  bool mapped_ = false;
};

}  // namespace omlite::om
