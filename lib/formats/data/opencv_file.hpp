// The XML, YAML and JSON of OpenCV's FileStorage, read safely. Failures are Errors.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace cv {
class FileNode;
}

namespace warpix {

/// A chosen value, at which OpenCV's parser needs under 2 MiB of stack.
constexpr size_t kMaxOpenCvNesting = 4096;

/// Calls `visit` for each node, after its children.
void visitOpenCvNodes(std::string text, const std::function<void(const cv::FileNode&)>& visit);

/// Empty for an element of a list.
std::string nameOfNode(const cv::FileNode& node);

/// Of a matrix, or of lists within lists. FileNode::mat would allocate whatever size a file claims.
std::vector<double> numbersOfNode(const cv::FileNode& node);

}  // namespace warpix
