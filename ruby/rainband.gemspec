# frozen_string_literal: true

Gem::Specification.new do |spec|
  spec.name = "rainband"
  spec.version = "0.1.0"
  spec.summary = "Write Rainband spouts and bolts in Ruby"
  spec.authors = ["The Rainband project"]
  spec.files = Dir.glob(["lib/**/*.rb", "sig/**/*.rbs"], base: __dir__)
  spec.required_ruby_version = ">= 3.0"
end
