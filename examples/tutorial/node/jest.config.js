module.exports = {globalSetup: './setup.mjs', testMatch: ['**/*.jest.js'], testTimeout: 40_000};
