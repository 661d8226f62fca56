AllCops:
  TargetRubyVersion: 3.0
  NewCops: disable
  SuggestExtensions: false
  Exclude: [".tools/**/*", "**/node_modules/**/*", "**/vendor/**/*"]

Metrics/AbcSize:
  Max: 30
Metrics/BlockLength:
  Max: 40
Metrics/ClassLength:
  Max: 250
Metrics/CyclomaticComplexity:
  Max: 12
Metrics/MethodLength:
  Max: 25
Metrics/ModuleLength:
  Max: 250
Metrics/ParameterLists:
  CountKeywordArgs: false
Metrics/PerceivedComplexity:
  Max: 12
Style/Documentation:
  Include: ["ruby/lib/**/*"]
Style/FrozenStringLiteralComment:
  Include: ["ruby/**/*"]
Style/StringLiterals:
  EnforcedStyle: double_quotes
