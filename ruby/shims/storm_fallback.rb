# frozen_string_literal: true

# Loaded ahead of a Flux project's scripts. They ask for Storm's library by a relative path, which no
# search path serves, so where that file is missing this loads the shim instead.
module StormFallback
  SHIM = File.join(__dir__, "storm.rb")

  # The shim if path names a storm.rb that does not exist, and else path.
  def self.resolve(path)
    return path unless path.is_a?(String) && path.match?(%r{\A(\.\.?)?/(.*/)?storm(\.rb)?\z})

    file = path.end_with?(".rb") ? path : "#{path}.rb"
    File.exist?(file) ? path : SHIM
  end

  private

  def require(path)
    super(StormFallback.resolve(path))
  end

  # The original finds its caller's folder from the stack, where it would now find this file's.
  def require_relative(path)
    caller = caller_locations(1, 1).first
    require(File.expand_path(path, File.dirname(caller.absolute_path || caller.path)))
  end
end

Object.include(StormFallback)
