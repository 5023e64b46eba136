import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    // tsc finds the undefined names in the page's scripts, which share one scope. In a test, they fail it.
    rules: { "no-undef": "off", curly: "error", eqeqeq: "error", "prefer-const": "error" },
  },
  {
    files: ["src/**/*.js"],
    languageOptions: { sourceType: "script" },
    rules: {
      "no-unused-vars": ["error", { vars: "local" }],
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Names must stay text.",
        })),
      ],
    },
  },
];
