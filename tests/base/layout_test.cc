#include "omlite/base/layout.h"

#include <doctest/doctest.h>

namespace omlite {
namespace {

Ints Offsets(const Layout& layout) {
  Ints offsets;
  const Shape shape = layout.shape.fixed();
  for (int64_t index = 0; index < Product(shape); ++index) {
    int64_t offset = layout.offset.value();
    int64_t rest = index;
    for (size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
      offset += rest % shape[axis] * layout.strides[axis].value();
    }
    offsets.push_back(offset);
  }
  return offsets;
}

TEST_CASE("a reshaped view visits the same elements in the same order") {
  const Layout whole = Layout::Dense({2, 3, 4});
  int views = 0;
  for (const Layout& layout :
       {whole, whole.Permuted({1, 0, 2}), whole.Permuted({2, 0, 1}),
        Layout::Dense({2, 3, 8}).Sliced(2, 1, 4, 2), Layout::Dense({4}).Broadcast({2, 3, 4})}) {
    for (const Shape& target :
         {Shape{24}, {6, 4}, {4, 6}, {2, 12}, {3, 2, 2, 2}, {1, 2, 1, 3, 4, 1}, {2, 2, 6}}) {
      if (const auto view = layout.Reshaped(target)) {
        CHECK(Offsets(*view) == Offsets(layout));
        ++views;
      }
    }
  }
  CHECK(views == 20);
}

TEST_CASE("axes of size one do not affect density") {
  CHECK(Layout::Dense({1, 5, 1}).Permuted({2, 1, 0}).dense());
  CHECK_FALSE(Layout::Dense({2, 5}).Permuted({1, 0}).dense());
  CHECK(Layout::Dense({4, 5}).Sliced(1, 1, 2).span() == 17);
}

}  // namespace
}  // namespace omlite
