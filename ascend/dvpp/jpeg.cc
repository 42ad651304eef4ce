// clang-format off: each of these needs the one before it.
#include <cstdio>
#include <jpeglib.h>
#include <jerror.h>
// clang-format on
#include <libexif/exif-data.h>

#include "omlite/ascend/acl/call.h"
#include "omlite/ascend/dvpp/codecs.h"

namespace omlite::dvpp {
namespace {

[[noreturn]] void FailInJpeg(j_common_ptr state) {
  char text[JMSG_LENGTH_MAX];
  state->err->format_message(state, text);
  acl::Fail(ACL_ERROR_INVALID_PARAM, "the data is no whole JPEG file: %s", text);
}

/// libjpeg only warns of lost pixels, as it does of faults that are harmless and common.
void OnJpegMessage(j_common_ptr state, int /*level*/) {
  const int code = state->err->msg_code;
  if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC) FailInJpeg(state);
}

/// libjpeg's state for one file, whose errors are thrown.
template <typename State>
struct JpegState : State {
  JpegState() : State() {
    this->err = jpeg_std_error(&errors);
    errors.error_exit = FailInJpeg;
    errors.emit_message = OnJpegMessage;
  }
  JpegState(const JpegState&) = delete;
  JpegState& operator=(const JpegState&) = delete;
  ~JpegState() { jpeg_destroy(reinterpret_cast<j_common_ptr>(static_cast<State*>(this))); }

  jpeg_error_mgr errors{};
};

struct JpegReader : JpegState<jpeg_decompress_struct> {
  explicit JpegReader(FileBytes file) {
    jpeg_create_decompress(this);
    jpeg_mem_src(this, reinterpret_cast<const unsigned char*>(file.data()), file.size());
    jpeg_save_markers(this, JPEG_APP0 + 1, UINT16_MAX);
    jpeg_read_header(this, TRUE);
  }

  int Orientation() const {
    for (jpeg_saved_marker_ptr saved = marker_list; saved != nullptr; saved = saved->next) {
      const std::unique_ptr<ExifData, decltype(&exif_data_unref)> exif(
          exif_data_new_from_data(saved->data, saved->data_length), exif_data_unref);
      const ExifEntry* entry =
          exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
      if (entry == nullptr || entry->size < 2) continue;
      const ExifByteOrder order = exif_data_get_byte_order(exif.get());
      const uint32_t value =
          entry->size == 4 ? exif_get_long(entry->data, order) : exif_get_short(entry->data, order);
      return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
    }
    return 1;
  }

  acldvppJpegFormat Format() const {
    if (jpeg_color_space == JCS_GRAYSCALE) return ACL_JPEG_CSS_GRAY;
    if (num_components != 3) return ACL_JPEG_CSS_UNKNOWN;
    const auto has = [&](int across, int down) {
      const auto is_part = [&](const jpeg_component_info& chroma) {
        return chroma.h_samp_factor * across == comp_info[0].h_samp_factor &&
               chroma.v_samp_factor * down == comp_info[0].v_samp_factor;
      };
      return is_part(comp_info[1]) && is_part(comp_info[2]);
    };
    if (has(1, 1)) return ACL_JPEG_CSS_444;
    if (has(2, 1)) return ACL_JPEG_CSS_422;
    if (has(2, 2)) return ACL_JPEG_CSS_420;
    if (has(1, 2)) return ACL_JPEG_CSS_440;
    return has(4, 1) ? ACL_JPEG_CSS_411 : ACL_JPEG_CSS_UNKNOWN;
  }
};

/// Where libjpeg writes a file. It grows as needed.
struct JpegSink : jpeg_destination_mgr {
  JpegSink() : jpeg_destination_mgr() {
    init_destination = [](j_compress_ptr state) { Grow(state); };
    empty_output_buffer = Grow;
    term_destination = [](j_compress_ptr) {};
  }

  static boolean Grow(j_compress_ptr state) {
    auto& sink = *static_cast<JpegSink*>(state->dest);
    const size_t used = sink.bytes.size();
    sink.free_in_buffer = used + 4096;
    sink.bytes.resize(used + sink.free_in_buffer);
    sink.next_output_byte = reinterpret_cast<JOCTET*>(&sink.bytes[used]);
    return TRUE;
  }

  std::vector<std::byte> bytes;
};

}  // namespace

FileHeader ReadJpegHeader(FileBytes file) {
  const JpegReader reader(file);
  FileHeader header{reader.image_width, reader.image_height, reader.num_components, reader.Format()};
  if (reader.Orientation() >= 5) std::swap(header.width, header.height);
  if (header.jpeg_format >= ACL_JPEG_CSS_411) header.obstacle = "is not 4:4:4, 4:2:2, 4:2:0, 4:4:0 or gray";
  if (reader.jpeg_color_space != JCS_YCbCr && reader.jpeg_color_space != JCS_GRAYSCALE)
    header.obstacle = "is RGB or CMYK, not YCbCr";
  if (reader.progressive_mode != FALSE) header.obstacle = "is progressive";
  if (reader.arith_code != FALSE) header.obstacle = "has arithmetic coding";
  return header;
}

Image DecodeJpeg(FileBytes file) {
  JpegReader reader(file);
  const int orientation = reader.Orientation();
  reader.out_color_space = reader.jpeg_color_space;
  reader.do_fancy_upsampling = FALSE;
  jpeg_start_decompress(&reader);
  const auto planes = static_cast<size_t>(reader.output_components);
  // A file with a scan for each component gives no warning if it ends between two.
  for (const jpeg_component_info& component : std::span(reader.comp_info, planes))
    if (component.quant_table == nullptr)
      acl::Fail(ACL_ERROR_INVALID_PARAM, "the data is no whole JPEG file: a component is missing");
  Image image({true, planes}, reader.output_width, reader.output_height);
  std::vector<JSAMPLE> line(image.width() * planes);
  for (int64_t y = 0; y < image.height(); ++y) {
    JSAMPROW row = line.data();
    jpeg_read_scanlines(&reader, &row, 1);
    for (size_t p = 0; p < planes; ++p)
      for (int64_t x = 0; x < image.width(); ++x) image.planes[p].at(x, y) = line[(x * planes) + p];
  }
  return TurnUpright(std::move(image), orientation);
}

std::vector<std::byte> EncodeJpeg(const Image& image, int quality) {
  const size_t planes = image.planes.size();
  JpegSink sink;
  JpegState<jpeg_compress_struct> writer;
  jpeg_create_compress(&writer);
  writer.dest = &sink;
  writer.image_width = image.width();
  writer.image_height = image.height();
  writer.input_components = static_cast<int>(planes);
  writer.in_color_space = planes == 1 ? JCS_GRAYSCALE : JCS_YCbCr;
  jpeg_set_defaults(&writer);
  jpeg_set_quality(&writer, quality, TRUE);
  writer.comp_info[0].h_samp_factor = 1 << image.sampling.x_shift;
  writer.comp_info[0].v_samp_factor = 1 << image.sampling.y_shift;
  jpeg_start_compress(&writer, TRUE);
  std::vector<JSAMPLE> line(image.width() * planes);
  for (int64_t y = 0; y < image.height(); ++y) {
    for (size_t p = 0; p < planes; ++p) {
      const Plane& plane = image.planes[p];
      for (int64_t x = 0; x < image.width(); ++x)
        line[(x * planes) + p] = plane.at(x >> plane.x_shift, y >> plane.y_shift);
    }
    JSAMPROW row = line.data();
    jpeg_write_scanlines(&writer, &row, 1);
  }
  jpeg_finish_compress(&writer);
  sink.bytes.resize(sink.bytes.size() - sink.free_in_buffer);
  return std::move(sink.bytes);
}

}  // namespace omlite::dvpp
