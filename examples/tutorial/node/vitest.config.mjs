// The timeout leaves a wait its 30 seconds, after which it says what is left.
export default {test: {globalSetup: './setup.mjs', include: ['*.vitest.mjs'], testTimeout: 40_000}};
