// CUDA arrays: texels in the GPU's own tiled order, reached by copies, textures and surfaces.
#pragma once

#include "gaso/cuda/context.hpp"
#include "gaso/cuda/copy.hpp"
#include "gaso/cuda/texel.hpp"

namespace gaso::cuda {

struct ArrayOptions {
  // 1, 2 or 3, as in tex1D, tex2D and tex3D. Zero means 3 if there is depth, and otherwise 2.
  int dimensions = 0;
  // Whether a Surface may be made of it.
  bool surface = false;
};

// A box within an array, as one end of a copy.
template <class T>
struct ArrayRegion {
  CUarray_st* array = nullptr;
  Offset offset;
  Extent extent;

  detail::TypedPlace<T> place() const { return {{nullptr, array, offset, extent}}; }
};

namespace detail {

class AnyArray : public Handle<CUarray_st> {
 public:
  Extent extent() const { return native() != nullptr ? extent_ : Extent{0, 0, 0}; }
  const ArrayOptions& options() const { return options_; }
  TexelFormat format() const { return format_; }

 protected:
  // Throws unless the array holds texels of `format`.
  AnyArray(const Context& context, std::shared_ptr<CUarray_st> native, TexelFormat format);

  static std::shared_ptr<CUarray_st> create(const Context& context, Extent extent,
                                            TexelFormat format, const ArrayOptions& options);
  static std::shared_ptr<CUarray_st> take(const Context& context, CUarray_st* native);

 private:
  Extent extent_;
  ArrayOptions options_;
  TexelFormat format_;
};

}  // namespace detail

// An array that someone else owns. One copied from an Array keeps that array alive.
template <class T>
class ArrayRef : public detail::AnyArray {
 public:
  ArrayRef(const Context& context, CUarray_st* native)
      : ArrayRef(context, detail::borrowed(native)) {}

  ArrayRegion<T> region(Offset offset, Extent part) const {
    detail::check_inside(offset, part, extent());
    return {native(), offset, part};
  }
  detail::TypedPlace<T> place() const { return region({}, extent()).place(); }

 protected:
  ArrayRef(const Context& context, std::shared_ptr<CUarray_st> native)
      : AnyArray(context, std::move(native), detail::format_of<T>()) {}
};

// T is a scalar, or 2 or 4 of them as a std::array or a vector such as uchar4.
template <class T>
class Array : public ArrayRef<T>, detail::MoveOnly {
 public:
  Array(const Context& context, Extent extent, const ArrayOptions& options = {})
      : ArrayRef<T>(context, Array::create(context, extent, detail::format_of<T>(), options)) {}
  static Array adopt(const Context& context, CUarray_st* native) {
    return Array(Array::take(context, native), context);
  }
  using detail::Handle<CUarray_st>::release;

 private:
  Array(std::shared_ptr<CUarray_st> native, const Context& context)
      : ArrayRef<T>(context, std::move(native)) {}
};

}  // namespace gaso::cuda
