// Models, sprites and text, drawn with OpenGL ES 3. Link gaso::scene; see docs/scene.md.
#pragma once

#include "gaso/scene/camera.hpp"
#include "gaso/scene/canvas.hpp"
#include "gaso/scene/font.hpp"
#include "gaso/scene/graphics.hpp"
#include "gaso/scene/input.hpp"
#include "gaso/scene/mesh.hpp"
#include "gaso/scene/model.hpp"
#include "gaso/scene/node.hpp"
#include "gaso/scene/overlay.hpp"
#include "gaso/scene/post_process.hpp"
#include "gaso/scene/screen.hpp"
#include "gaso/scene/sprite.hpp"
#include "gaso/scene/texture.hpp"
