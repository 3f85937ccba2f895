#pragma once

// The driver's and the runtime's handles point to these, so they pass both ways without a cast.
// NOLINTBEGIN(readability-identifier-naming)
struct CUarray_st;
struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUgraphExec_st;
struct CUgraph_st;
struct CUgraphicsResource_st;
struct CUmod_st;
struct CUstream_st;
// NOLINTEND(readability-identifier-naming)
