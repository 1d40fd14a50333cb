module.exports = {globalSetup: './setup.mjs', testMatch: ['**/*.jest.js']};
