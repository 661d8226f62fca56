"use strict";

const { Bolt } = require("./bolt.js");
const { float, rawJSON } = require("./encode.js");
const { Spout } = require("./spout.js");
const { Tuple } = require("./tuple.js");

exports.Bolt = Bolt;
exports.Spout = Spout;
exports.Tuple = Tuple;
exports.float = float;
exports.rawJSON = rawJSON;
