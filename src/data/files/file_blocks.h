#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <optional>
#include <string>
#include <vector>

#include "data/files/file_cutter.h"
#include "data/profile.h"

namespace randlearn {

/// Some rows of a file.
struct FileBlock {
  Table table;  ///< May have no rows.
  ReadReport report;
  std::size_t file = 0;
  bool opens_file = false;
  bool ends_file = false;
  bool last = false;  ///< Of all files.
  double done = 0;    ///< The share of all bytes up to its end; 0 if that is not known.
  /// The CRC-32 of the bytes of this block and all before it, and a mark of this block's alone.
  std::uint32_t checksum = 0;
  std::string signature;
};

/// Reads files one after another, a block at a time. While the caller works on one block, another
/// thread parses the next.
class FileBlocks {
 public:
  struct Rules {
    BlockSizes sizes = {};
    /// Whether all blocks must have the columns of the first, and of its types.
    bool uniform = false;
    bool signs = false;  ///< Whether to take checksums.
    /// Hears of each doubtful guess, on any thread.
    std::function<void(const std::vector<std::string>&)> warn = {};
    Monitor monitor = {};  ///< Of the first block.
  };

  FileBlocks(std::vector<std::string> paths, ReadPlan plan, Rules rules);
  FileBlocks(const FileBlocks&) = delete;
  FileBlocks& operator=(const FileBlocks&) = delete;

  /// The first block, which stays for `next`.
  const FileBlock& front();

  /// Nothing after the last.
  std::optional<FileBlock> next();

  /// The same, but most blocks come without their table. Not after a call of `next`.
  std::optional<FileBlock> skip();

  /// With `uniform`, those of the first block that had rows. For once that has come.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] const ReadReport& form() const { return form_; }

 private:
  std::optional<FileBlock> read(bool wanted);
  void parse(FileBlock& block, Bytes bytes);
  void settle(const Table& table);
  [[nodiscard]] Table in_order(const Table& table) const;
  void compare_units(const Table& table);
  void pass_on(const FileBlock& block);

  std::vector<std::string> paths_;
  ReadPlan plan_;
  Rules rules_;
  double total_bytes_ = 0;
  double earlier_bytes_ = 0;
  std::size_t opened_ = 0;
  std::optional<FileCutter> file_;
  std::uint32_t checksum_ = 0;
  std::vector<std::string> names_;
  ReadReport form_;
  std::vector<Profile> profiles_;  // of the first block of the last file
  int warnings_left_ = 10;
  std::optional<FileBlock> first_;
  std::future<std::optional<FileBlock>> ahead_;  // last, since its thread uses the rest
};

/// The first and last inputs that LIBSVM files have anywhere, for `ReadPlan::expected`.
std::vector<std::string> outermost_inputs(const std::vector<std::string>& paths, ReadPlan plan);

}  // namespace randlearn
