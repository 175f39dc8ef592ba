version: "3"

tasks: {}
