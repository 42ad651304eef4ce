#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "omlite/base/result.h"

namespace omlite::importer {

/// A file's contents, mapped read-only for as long as any copy of `data` lives.
struct FileBytes {
  std::shared_ptr<std::byte> data;
  size_t size = 0;

  /// The error says what is wrong, and leaves naming the file to the caller.
  static Result<FileBytes> Map(const std::string& path);
  std::span<const std::byte> bytes() const { return {data.get(), size}; }
  /// A range of a whole file, whose pages leave memory with its last copy. So a weight that has been packed
  /// takes no room, though others keep the file mapped.
  FileBytes Part(size_t offset, size_t length) const;
};

/// Fails if `bytes` are something that people often have in place of a binary file: nothing at all, a Git LFS
/// pointer or a web page.
Status CheckNotPlaceholder(std::span<const std::byte> bytes);

/// Fails if `bytes` are a model or an archive in a format other than ONNX, with what to do about it.
Status CheckNotOtherFormat(std::span<const std::byte> bytes);

}  // namespace omlite::importer
