#pragma once

#include <optional>
#include <string>

#include "data/files/cases.h"
#include "data/files/input_stream.h"
#include "data/files/layout.h"

namespace randlearn {

struct BlockSizes {
  std::size_t whole = 8 << 20;  ///< A file up to so many bytes, unpacked, is one block.
  std::size_t block = 8 << 20;  ///< A larger one is cut into blocks of about so many.
};

/// Cuts one file into blocks of whole rows. ARFF, text in UTF-16 or UTF-32, and an array that is
/// stored by columns are always one block. The cuts depend on the bytes and the sizes alone.
class FileCutter {
 public:
  /// The plan must outlive it, and may change between blocks.
  FileCutter(const std::string& path, const ReadPlan& plan, BlockSizes sizes);

  [[nodiscard]] bool ended() const {
    return blocks_ > 0 && (form_ == Form::whole || (stream_.ended() && rest().empty()));
  }

  /// The bytes of the file that the blocks so far took.
  [[nodiscard]] double progress() const;

  /// The bytes of the next block.
  Bytes cut();

  /// Every block goes to one of these two, and the first to `parse`.
  Table parse(Bytes block, ReadReport& report, const Monitor& monitor);
  void skip(Bytes block);

 private:
  enum class Form { whole, delimited, libsvm, npy, cases };

  [[nodiscard]] std::string_view rest() const { return std::string_view(buffer_).substr(used_); }
  void fill(std::size_t size);
  void find_form();
  Table parse_block(Bytes block, const FileReading& file);
  [[nodiscard]] FileReading reading(const ReadPlan& plan, ReadReport& report,
                                    const Monitor& monitor) const {
    return {source_, plan, report, monitor, conversion_ ? &*conversion_ : nullptr};
  }
  [[nodiscard]] std::size_t block_length() const;
  std::string_view text_of(Bytes& block, ReadReport& report);

  std::string source_;
  const ReadPlan& plan_;
  BlockSizes sizes_;
  std::optional<Conversion> conversion_;
  InputStream stream_;
  double bytes_in_line_ = 0;  // of the file, for each line of a converter's text
  Bytes buffer_;
  std::size_t used_ = 0;
  std::size_t cut_ = 0;
  Index blocks_ = 0;
  Form form_ = Form::whole;
  std::size_t preamble_ = 0;  // the bytes before the first row
  Layout layout_;
  CaseLayout cases_;
  bool header_ = false;
  std::optional<NpyLayout> array_;
  std::string charset_;
  Index line_ = 1;  // or in an array, the row
};

}  // namespace randlearn
