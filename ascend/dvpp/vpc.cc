// VPC. Every call is one case of: crop, convert, resize, add a border, paste.

#include <cinttypes>
#include <functional>

#include "omlite/ascend/dvpp/chip.h"
#include "omlite/ascend/dvpp/descriptions.h"
#include "omlite/base/sizes.h"

namespace omlite::dvpp {
namespace {

using acl::Fail;
using acl::Handles;

constexpr int64_t kLeastVpcWidth = 10;
constexpr int64_t kLeastVpcHeight = 6;

/// The configurations that a call takes.
struct Steps {
  std::optional<const acldvppRoiConfig*> crop;
  std::optional<const acldvppRoiConfig*> paste;
  std::optional<const acldvppBorderConfig*> border;
  std::optional<const acldvppResizeConfig*> resize;
  bool keeps_size = false;
};

Picture VpcPicture(const PictureFields& fields, const std::string& role, int64_t most_width,
                   int64_t most_height) {
  CheckSize(role.c_str(), fields.width, fields.height, kLeastVpcWidth, kLeastVpcHeight, most_width,
            most_height);
  if (Chip::Current().is_first_generation)
    CheckMultiple((role + "'s width stride").c_str(), fields.width_stride, 16);
  return {fields, role.c_str()};
}

/// An area of `picture`, whose ends are whole samples of `grid`.
Area AreaOf(const acldvppRoiConfig* handle, const std::string& name, const Picture& picture, Sampling grid) {
  const RoiConfig roi = *Handles<RoiConfig>::Get(handle);
  const Area area{roi.left, roi.top, int64_t{roi.right} + 1 - roi.left, int64_t{roi.bottom} + 1 - roi.top};
  const Area whole = picture.whole();
  if (roi.right >= RoundUp(whole.width, 1 << picture.sampling().x_shift) ||
      roi.bottom >= RoundUp(whole.height, 1 << picture.sampling().y_shift)) {
    Fail(ACL_ERROR_INVALID_PARAM,
         "%s ends at column %u and row %u, which belong to it, but the picture is %" PRId64 "x%" PRId64,
         name.c_str(), roi.right, roi.bottom, whole.width, whole.height);
  }
  CheckSize(name.c_str(), area.width, area.height, kLeastVpcWidth, kLeastVpcHeight, whole.width + 1,
            whole.height + 1);
  if (((area.left | area.width) & grid.x_shift) != 0 || ((area.top | area.height) & grid.y_shift) != 0) {
    Fail(ACL_ERROR_INVALID_PARAM,
         "%s is columns %u to %u and rows %u to %u; on %s and in this format it must start even and end odd",
         name.c_str(), roi.left, roi.right, roi.top, roi.bottom, aclrtGetSocName());
  }
  return area;
}

/// One output picture's work, checked.
class VpcTask {
 public:
  VpcTask(const PictureFields& input, const PictureFields& output, const Steps& steps)
      : input_(VpcPicture(input, "the input", 8192, 8192)),
        output_(VpcPicture(output, "the output", 4096, Chip::Current().most_output_height)),
        crop_(input_.whole()),
        paste_(output_.whole()) {
    const bool is_first_generation = Chip::Current().is_first_generation;
    constexpr Sampling kEven{true, 3, 1, 1};
    // AclLite passes on the odd size of a decoded file, and describes what it pastes into as one pixel too
    // small.
    const bool is_strict = acl::CurrentSettings()->check;
    if (is_strict) input_.CheckWholeSamples();
    if (is_strict || !steps.paste) output_.CheckWholeSamples();
    if (steps.keeps_size)
      CheckSize("the output", paste_.width, paste_.height, crop_.width, crop_.height, crop_.width,
                crop_.height);
    if (steps.crop)
      crop_ = AreaOf(*steps.crop, "the crop area", input_, is_first_generation ? kEven : Sampling());
    if (steps.paste)
      paste_ =
          AreaOf(*steps.paste, "the paste area", output_, is_first_generation ? kEven : output_.sampling());
    if (steps.resize) {
      const uint32_t interpolation = Handles<ResizeConfig>::Get(*steps.resize)->interpolation;
      nearest_ = interpolation == 2 || interpolation == 4;
    }
    if (steps.border) border_ = *Handles<BorderConfig>::Get(*steps.border);
    CheckSize("what the border leaves of the output", inner_width(), inner_height(), 1, 1, paste_.width,
              paste_.height);
    if (!is_first_generation) return;
    if (steps.border)
      Fail(ACL_ERROR_FEATURE_UNSUPPORTED, "%s makes no borders; fill the output, and paste into it",
           aclrtGetSocName());
    CheckMultiple("the paste area's left", paste_.left, 16);
    CheckSize("the scaled area, at 1/32 to 16 times its source,", paste_.width, paste_.height,
              CeilDiv(crop_.width, 32), CeilDiv(crop_.height, 32), 16 * crop_.width, 16 * crop_.height);
  }

  void Run() const {
    const Sampling wanted = output_.sampling();
    const bool splits_samples = ((border_.left | border_.right) & wanted.x_shift) != 0 ||
                                ((border_.top | border_.bottom) & wanted.y_shift) != 0;
    Image image = Convert(input_.Read(crop_), splits_samples ? wanted.Full() : wanted);
    image = Resize(std::move(image), inner_width(), inner_height(), nearest_);
    if (inner_width() < paste_.width || inner_height() < paste_.height) image = AddBorder(image, border_);
    output_.Write(Convert(std::move(image), wanted), paste_.left, paste_.top);
  }

 private:
  int64_t inner_width() const { return paste_.width - border_.left - border_.right; }
  int64_t inner_height() const { return paste_.height - border_.top - border_.bottom; }

  Picture input_;
  Picture output_;
  Area crop_;
  Area paste_;
  Border border_;
  bool nearest_ = false;
};

VpcTask TaskOf(const acldvppPicDesc* input, const acldvppPicDesc* output, const Steps& steps) {
  const PictureFields from = Handles<PictureDesc>::Get(input)->Copy();
  PictureFields to = Handles<PictureDesc>::Get(output)->Copy();
  if (steps.keeps_size && to.width == 0) to.width = from.width;
  if (steps.keeps_size && to.height == 0) to.height = from.height;
  return {from, to, steps};
}

aclError QueueOne(const char* function, const acldvppChannelDesc* channel, const acldvppPicDesc* input,
                  const acldvppPicDesc* output, const Steps& steps, aclrtStream handle) {
  return acl::Guard(function, [&] {
    const auto stream = StreamFor(channel, DVPP_CHNMODE_VPC, handle);
    stream->Enqueue(function, [task = TaskOf(input, output, steps)] { task.Run(); });
  });
}

template <typename T>
T* Entry(T* const* array, size_t index) {
  return acl::NotNull(array, "an array of areas or borders")[index];
}

aclError QueueBatch(const char* function, const acldvppChannelDesc* channel,
                    const acldvppBatchPicDesc* inputs, const uint32_t* counts, uint32_t size,
                    const acldvppBatchPicDesc* outputs, aclrtStream handle,
                    const std::function<Steps(size_t)>& steps_of) {
  constexpr size_t kMostOutputs = 256;
  return acl::Guard(function, [&] {
    const auto stream = StreamFor(channel, DVPP_CHNMODE_VPC, handle);
    const auto from = Handles<PictureBatch>::Get(inputs);
    const auto to = Handles<PictureBatch>::Get(outputs);
    if (size == 0 || size > from->pictures.size())
      Fail(ACL_ERROR_INVALID_PARAM, "size is %u, but there are %zu inputs", size, from->pictures.size());
    size_t total = 0;
    for (const uint32_t count : std::span(acl::NotNull(counts, "roiNums"), size)) total += count;
    if (total > std::min(to->pictures.size(), kMostOutputs)) {
      Fail(ACL_ERROR_INVALID_PARAM,
           "roiNums adds up to %zu, but there are %zu outputs, and a call makes at most %zu", total,
           to->pictures.size(), kMostOutputs);
    }
    std::vector<VpcTask> tasks;
    try {
      for (size_t i = 0; i < size; ++i)
        for (size_t k = 0; k < counts[i]; ++k)
          tasks.push_back(TaskOf(from->pictures[i], to->pictures[tasks.size()], steps_of(tasks.size())));
    } catch (const acl::Failure& failure) {
      Fail(failure.code, "for output %zu: %s", tasks.size(), failure.message.c_str());
    }
    stream->Enqueue(function, [all = std::move(tasks)] {
      for (const VpcTask& task : all) task.Run();
    });
  });
}

}  // namespace
}  // namespace omlite::dvpp

using namespace omlite::dvpp;

extern "C" {

aclError acldvppVpcResizeAsync(acldvppChannelDesc* channel, acldvppPicDesc* input, acldvppPicDesc* output,
                               acldvppResizeConfig* resize, aclrtStream stream) {
  return QueueOne(__func__, channel, input, output, {.resize = resize}, stream);
}

aclError acldvppVpcConvertColorAsync(acldvppChannelDesc* channel, acldvppPicDesc* input,
                                     acldvppPicDesc* output, aclrtStream stream) {
  return QueueOne(__func__, channel, input, output, {.keeps_size = true}, stream);
}

aclError acldvppVpcCropAsync(acldvppChannelDesc* channel, acldvppPicDesc* input, acldvppPicDesc* output,
                             acldvppRoiConfig* crop, aclrtStream stream) {
  return QueueOne(__func__, channel, input, output, {.crop = crop}, stream);
}

aclError acldvppVpcCropResizeAsync(acldvppChannelDesc* channel, acldvppPicDesc* input, acldvppPicDesc* output,
                                   acldvppRoiConfig* crop, acldvppResizeConfig* resize, aclrtStream stream) {
  return QueueOne(__func__, channel, input, output, {.crop = crop, .resize = resize}, stream);
}

aclError acldvppVpcCropAndPasteAsync(acldvppChannelDesc* channel, acldvppPicDesc* input,
                                     acldvppPicDesc* output, acldvppRoiConfig* crop, acldvppRoiConfig* paste,
                                     aclrtStream stream) {
  return QueueOne(__func__, channel, input, output, {.crop = crop, .paste = paste}, stream);
}

aclError acldvppVpcCropResizePasteAsync(acldvppChannelDesc* channel, acldvppPicDesc* input,
                                        acldvppPicDesc* output, acldvppRoiConfig* crop,
                                        acldvppRoiConfig* paste, acldvppResizeConfig* resize,
                                        aclrtStream stream) {
  return QueueOne(__func__, channel, input, output, {.crop = crop, .paste = paste, .resize = resize}, stream);
}

aclError acldvppVpcMakeBorderAsync(const acldvppChannelDesc* channel, const acldvppPicDesc* input,
                                   acldvppPicDesc* output, const acldvppBorderConfig* border,
                                   aclrtStream stream) {
  return QueueOne(__func__, channel, input, output, {.border = border}, stream);
}

aclError acldvppVpcBatchCropAsync(acldvppChannelDesc* channel, acldvppBatchPicDesc* inputs, uint32_t* counts,
                                  uint32_t size, acldvppBatchPicDesc* outputs, acldvppRoiConfig* crops[],
                                  aclrtStream stream) {
  return QueueBatch(__func__, channel, inputs, counts, size, outputs, stream,
                    [&](size_t i) { return Steps{.crop = Entry(crops, i)}; });
}

aclError acldvppVpcBatchCropResizeAsync(acldvppChannelDesc* channel, acldvppBatchPicDesc* inputs,
                                        uint32_t* counts, uint32_t size, acldvppBatchPicDesc* outputs,
                                        acldvppRoiConfig* crops[], acldvppResizeConfig* resize,
                                        aclrtStream stream) {
  return QueueBatch(__func__, channel, inputs, counts, size, outputs, stream,
                    [&](size_t i) { return Steps{.crop = Entry(crops, i), .resize = resize}; });
}

aclError acldvppVpcBatchCropAndPasteAsync(acldvppChannelDesc* channel, acldvppBatchPicDesc* inputs,
                                          uint32_t* counts, uint32_t size, acldvppBatchPicDesc* outputs,
                                          acldvppRoiConfig* crops[], acldvppRoiConfig* pastes[],
                                          aclrtStream stream) {
  return QueueBatch(__func__, channel, inputs, counts, size, outputs, stream,
                    [&](size_t i) { return Steps{.crop = Entry(crops, i), .paste = Entry(pastes, i)}; });
}

aclError acldvppVpcBatchCropResizePasteAsync(acldvppChannelDesc* channel, acldvppBatchPicDesc* inputs,
                                             uint32_t* counts, uint32_t size, acldvppBatchPicDesc* outputs,
                                             acldvppRoiConfig* crops[], acldvppRoiConfig* pastes[],
                                             acldvppResizeConfig* resize, aclrtStream stream) {
  return QueueBatch(__func__, channel, inputs, counts, size, outputs, stream, [&](size_t i) {
    return Steps{.crop = Entry(crops, i), .paste = Entry(pastes, i), .resize = resize};
  });
}

aclError acldvppVpcBatchCropResizeMakeBorderAsync(acldvppChannelDesc* channel, acldvppBatchPicDesc* inputs,
                                                  uint32_t* counts, uint32_t size,
                                                  acldvppBatchPicDesc* outputs, acldvppRoiConfig* crops[],
                                                  acldvppBorderConfig* borders[], acldvppResizeConfig* resize,
                                                  aclrtStream stream) {
  return QueueBatch(__func__, channel, inputs, counts, size, outputs, stream, [&](size_t i) {
    return Steps{.crop = Entry(crops, i), .border = Entry(borders, i), .resize = resize};
  });
}

}  // extern "C"
