# frozen_string_literal: true

require_relative "lib/rainband/release"

Gem::Specification.new do |spec|
  spec.name = "rainband"
  spec.version = Rainband::VERSION
  spec.license = "Apache-2.0"
  spec.summary = "Write Rainband spouts and bolts in Ruby"
  spec.authors = ["The Rainband project"]
  spec.files = Dir.glob(["lib/**/*.rb", "sig/**/*.rbs", "LICENSE", "NOTICE"], base: __dir__)
  spec.required_ruby_version = ">= 3.0"
end
